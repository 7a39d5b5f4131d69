# IMPALA on seekavoid, with small updates, for a CPU
algo: impala
level_name: seekavoid_arena_01
network: shallow
num_actors: 16
batch_size: 16
unroll_length: 20
learning_rate: 0.0006
epsilon: 0.001
entropy_cost: 0.005
discounting: 0.97
total_environment_frames: 6e6
