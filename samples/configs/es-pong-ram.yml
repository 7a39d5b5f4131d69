# Evolve a small MLP that plays Pong from the console's 128 bytes of RAM
algo: es
env: atari
env_kwargs: {game: pong, obs_type: ram}
number_generations: 300
optimizer: {type: OPENAI_ES, population_size: 256, sigma: 0.1, learning_rate: 0.03}
brain: {type: FeedForward, hidden_layers: [32]}
episode_runner: {max_steps_per_run: 500}
