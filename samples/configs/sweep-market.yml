# RLTrader's search space and LSTM policy: hotloop sweep sweep-market env_kwargs.csv=FILE
env: market
env_kwargs:
  reward_func: profit
policy: MlpLstmPolicy
policy_kwargs: {shared_lstm: true, enable_critic_lstm: false, layer_norm: true}
normalize: true
n_timesteps: 16384
n_envs: 2
n_minibatches: 1
n_eval_episodes: 1
search:
  n_steps: {log_integer: [16, 2048]}
  gamma: {log: [0.9, 0.9999]}
  learning_rate: {log: [1e-5, 1]}
  ent_coef: {log: [1e-8, 0.1]}
  clip_range: {linear: [0.1, 0.4]}
  n_epochs: {log_integer: [1, 48]}
  gae_lambda: {linear: [0.8, 1]}
  env_kwargs.forecast_len: {log_integer: [1, 200]}
  env_kwargs.confidence_interval: {linear: [0.7, 0.99]}
