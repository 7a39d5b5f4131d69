# Benchmark: Breakout, with 118 observations, at the width of a GPU
env: breakout
n_timesteps: 30000000
n_envs: 4096
n_steps: 32
n_epochs: 2
batch_size: 65536
learning_rate: lin_0.006
gae_lambda: 0.9
ent_coef: 0.005
normalize: {norm_obs: false}
