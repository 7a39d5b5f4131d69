# Benchmark: CartPole-v1 at the width of a large GPU
env: CartPole-v1
n_timesteps: 130000000
n_envs: 65536
n_steps: 32
n_epochs: 4
n_minibatches: 4
learning_rate: 0.003
