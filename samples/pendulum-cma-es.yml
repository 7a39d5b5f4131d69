# Evolve an MLP that swings the pendulum up, with CMA-ES
algo: es
env: Pendulum-v1
number_generations: 150
optimizer: {type: CMA_ES, population_size: 64, sigma: 0.5}
brain: {type: FeedForward, hidden_layers: [8]}
episode_runner: {number_fitness_runs: 8}
