# Benchmark: the settings of robot learning, with three hidden layers of 64
env: quadrotor
n_timesteps: 30000000
n_envs: 4096
n_steps: 24
n_epochs: 5
n_minibatches: 4
learning_rate: lin_0.002
gamma: 0.985
gae_lambda: 0.9
normalize: true
policy_kwargs: {net_arch: [64, 64, 64], activation_fn: Tanh, log_std_init: -1}
