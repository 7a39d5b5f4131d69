# Benchmark: the values that RL Zoo tuned for CartPole-v1
env: CartPole-v1
n_timesteps: 100000
n_envs: 8
n_steps: 32
n_epochs: 20
batch_size: 256
learning_rate: lin_0.001
clip_range: lin_0.2
gamma: 0.98
gae_lambda: 0.8
