# Fly a quadrotor of unknown build to a target and hover there
env: quadrotor
n_timesteps: 5000000
n_envs: 128
n_steps: 64
n_epochs: 4
n_minibatches: 8
learning_rate: lin_0.002
gamma: 0.985
gae_lambda: 0.9
normalize: true
policy_kwargs: {log_std_init: -1}
