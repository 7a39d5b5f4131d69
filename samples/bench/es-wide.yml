# Benchmark: low-rank OpenAI-ES on Acrobot-v1, with a 128x128 network
algo: es
env: Acrobot-v1
number_generations: 20
optimizer: {type: OPENAI_ES, population_size: 65536, rank: 1, sigma: 0.05, learning_rate: 0.02}
brain: {type: FeedForward, hidden_layers: [128, 128], non_linearity: tanh}
