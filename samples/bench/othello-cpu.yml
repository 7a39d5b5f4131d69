# The network and search of the sample othello, on as few games as keep a CPU busy
algo: alphazero
env: othello
numIters: 100
numEps: 64
mcts: gumbel
numMCTSSims: 32
num_blocks: 6
num_channels: 128
dropout: 0
lr: lin_0.002
batch_size: 128
epochs: 0.1
numItersForTrainExamplesHistory: 3
updateThreshold: 0
arenaCompare: 20
rating_interval: 10
opponent: minimax:2
