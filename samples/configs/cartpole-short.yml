# Balance the pole for 200 steps
env: CartPole-v0
n_timesteps: 150000
n_envs: 64
n_steps: 32
n_epochs: 4
n_minibatches: 4
learning_rate: lin_0.004
gamma: 0.98
gae_lambda: 0.9
