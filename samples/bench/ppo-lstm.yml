# Benchmark: CartPole-v1 with an LSTM of 64 units
env: CartPole-v1
policy: MlpLstmPolicy
n_timesteps: 10000000
n_envs: 4096
n_steps: 32
n_epochs: 4
n_minibatches: 4
learning_rate: lin_0.003
normalize: true
policy_kwargs: {lstm_hidden_size: 64}
