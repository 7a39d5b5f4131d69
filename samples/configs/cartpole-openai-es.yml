# Evolve a small MLP that balances the pole, with OpenAI-ES
algo: es
env: CartPole-v1
number_generations: 40
optimizer: {type: OPENAI_ES, population_size: 256, sigma: 0.1, learning_rate: 0.03}
brain: {type: FeedForward, hidden_layers: [16]}
episode_runner: {number_fitness_runs: 2}
