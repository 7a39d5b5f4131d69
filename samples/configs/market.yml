# Trade a synthetic series with a planted cycle, or your own with env_kwargs.csv=FILE
env: market
env_kwargs:
  reward_func: profit
normalize: true
n_timesteps: 500000
n_envs: 64
n_steps: 64
n_epochs: 4
n_minibatches: 4
learning_rate: lin_0.002
gamma: 0.95
gae_lambda: 0.9
ent_coef: 0.01
eval_freq: 50000
n_eval_episodes: 1
