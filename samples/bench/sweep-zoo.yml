# Benchmark: a sweep of the learning rate under RL Zoo's settings for CartPole-v1, unpruned
env: CartPole-v1
n_timesteps: 100000
n_envs: 8
n_steps: 32
n_epochs: 20
batch_size: 256
clip_range: lin_0.2
gamma: 0.98
gae_lambda: 0.8
search:
  learning_rate: {log: [1e-4, 1e-2]}
sweep: {sampler: random, pruner: none, stages: 0}
