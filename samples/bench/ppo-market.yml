# Benchmark: an LSTM on RLTrader's observation, at the width of a large GPU
env: market
env_kwargs:
  reward_func: profit
policy: MlpLstmPolicy
normalize: true
n_timesteps: 20000000
n_envs: 4096
n_steps: 64
n_epochs: 4
n_minibatches: 4
learning_rate: 0.001
gamma: 0.95
gae_lambda: 0.9
