# Swing the pendulum up and hold it
env: Pendulum-v1
n_timesteps: 500000
n_envs: 32
n_steps: 100
n_epochs: 8
n_minibatches: 16
learning_rate: lin_0.002
gamma: 0.98
ent_coef: 0.005
normalize: true
