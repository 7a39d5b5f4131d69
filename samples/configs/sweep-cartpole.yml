# A quick sweep of PPO's settings: hotloop sweep sweep-cartpole
env: CartPole-v1
n_timesteps: 32768
n_envs: 16
n_steps: 32
batch_size: 256
search:
  learning_rate: {log: [1e-5, 1e-1]}
  n_epochs: {integer: [1, 10]}
  gae_lambda: {linear: [0.8, 1]}
  policy_kwargs.activation_fn: {choice: [Tanh, ReLU]}
