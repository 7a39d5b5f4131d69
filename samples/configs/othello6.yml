# Othello on 6 x 6 cells by self-play, sized for two CPU cores
algo: alphazero
env: othello6
numIters: 100
numEps: 256
mcts: gumbel
numMCTSSims: 24
num_blocks: 3
num_channels: 32
dropout: 0
lr: lin_0.003
batch_size: 256
epochs: 0.1
numItersForTrainExamplesHistory: 5
updateThreshold: 0
rating_interval: 5
opponent: greedy
