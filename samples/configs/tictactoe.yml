# Never lose at tic-tac-toe, by self-play
algo: alphazero
env: tictactoe
numIters: 20
numEps: 256
random_plies: 4
mcts: gumbel
numMCTSSims: 32
num_blocks: 1
num_channels: 32
dropout: 0
lr: lin_0.005
batch_size: 256
epochs: 0.25
numItersForTrainExamplesHistory: 4
updateThreshold: 0
rating_interval: 2
opponent: minimax:9
