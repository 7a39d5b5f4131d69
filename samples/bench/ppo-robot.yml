# Benchmark: the settings of robot learning, with a 512x256x128 ELU network
env: quadrotor
n_timesteps: 30000000
n_envs: 4096
n_steps: 24
n_epochs: 5
n_minibatches: 4
learning_rate: lin_0.001
gamma: 0.985
gae_lambda: 0.9
normalize: true
policy_kwargs: {net_arch: [512, 256, 128], activation_fn: ELU, log_std_init: -1}
