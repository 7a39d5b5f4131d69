# Othello on 8 x 8 cells by self-play, sized for a GPU
algo: alphazero
env: othello
numIters: 100
numEps: 4096
mcts: gumbel
numMCTSSims: 32
num_blocks: 6
num_channels: 128
dropout: 0
lr: lin_0.002
batch_size: 2048
epochs: 0.1
numItersForTrainExamplesHistory: 3
updateThreshold: 0
arenaCompare: 256
rating_interval: 10
opponent: minimax:2
