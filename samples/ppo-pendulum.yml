# Benchmark: the settings of RLtools' own benchmark of PPO
env: Pendulum-v1
n_timesteps: 300000
n_envs: 4
n_steps: 1024
n_epochs: 2
batch_size: 256
learning_rate: 0.001
gamma: 0.9
normalize: {norm_reward: false}
policy_kwargs: {activation_fn: ReLU}
