# Evolve a CTRNN that balances the pole, by mutation and selection
algo: es
env: CartPole-v1
number_generations: 30
optimizer: {type: MU_ES, mu: 20, lambda_: 200}
brain: {type: CTRNN, number_neurons: 5}
episode_runner: {number_fitness_runs: 10}
