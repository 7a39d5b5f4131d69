# Benchmark: the settings of RLtools' own benchmark of PPO
env: Pendulum-v1
n_timesteps: 300000
n_envs: 4
n_steps: 1024
n_epochs: 2
batch_size: 256
learning_rate: 0.001
gamma: 0.9
gae_lambda: 0.95
clip_range: 0.2
ent_coef: 0
max_grad_norm: 1000000000 # RLtools does not clip gradients
policy_kwargs:
  net_arch: [64, 64]
  activation_fn: ReLU
  ortho_init: false
  log_std_init: 1.3863 # a deviation of 4, which is twice the greatest torque
