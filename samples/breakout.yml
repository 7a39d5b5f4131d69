# Clear Breakout's wall of bricks
env: breakout
n_timesteps: 5000000
n_envs: 128
n_steps: 64
n_epochs: 2
n_minibatches: 8
learning_rate: lin_0.003
gamma: 0.99
gae_lambda: 0.9
ent_coef: 0.005
normalize: {norm_obs: false}
