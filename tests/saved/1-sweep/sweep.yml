env: CartPole-v1
n_timesteps: 2048
n_envs: 8
n_steps: 32
n_eval_episodes: 3
policy_kwargs: {net_arch: [8, 8]}
search:
  learning_rate: {log: [1e-5, 1e-1]}
  n_epochs: {integer: [1, 10]}
  policy_kwargs.activation_fn: [Tanh, ReLU]
