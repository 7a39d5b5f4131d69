# Evolve a CTRNN that balances the pole, with CMA-ES
algo: es
env: CartPole-v1
number_generations: 40
optimizer: {type: CMA_ES, population_size: 64, sigma: 1}
brain: {type: CTRNN, number_neurons: 5}
episode_runner: {number_fitness_runs: 5}
