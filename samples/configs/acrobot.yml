# Swing the double pendulum above the line
env: Acrobot-v1
n_timesteps: 400000
n_envs: 64
n_steps: 32
n_epochs: 4
n_minibatches: 4
learning_rate: lin_0.004
gae_lambda: 0.94
normalize: true
