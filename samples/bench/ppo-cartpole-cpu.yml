# Benchmark: CartPole-v1 at the width of a CPU
env: CartPole-v1
n_timesteps: 2000000
n_envs: 1024
n_steps: 32
n_epochs: 4
n_minibatches: 4
learning_rate: 0.003
