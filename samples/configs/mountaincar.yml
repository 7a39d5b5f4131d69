# Rock the car out of the valley
env: MountainCar-v0
n_timesteps: 1000000
n_envs: 64
n_steps: 32
n_epochs: 4
n_minibatches: 8
learning_rate: lin_0.003
gae_lambda: 0.98
normalize: true
