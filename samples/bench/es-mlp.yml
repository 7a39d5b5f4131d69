# Benchmark: low-rank OpenAI-ES on Acrobot-v1, at the width of a large GPU
algo: es
env: Acrobot-v1
number_generations: 20
optimizer: {type: OPENAI_ES, population_size: 65536, rank: 1, sigma: 0.05, learning_rate: 0.02}
brain: {type: FeedForward, hidden_layers: [64, 64], non_linearity: tanh}
