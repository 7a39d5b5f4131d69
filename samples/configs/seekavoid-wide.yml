# IMPALA on seekavoid at the paper's scale, for a GPU
algo: impala
level_name: seekavoid_arena_01
network: shallow
num_actors: 150
batch_size: 32
learning_rate: 0.0006
epsilon: 0.01
entropy_cost: 0.002
total_environment_frames: 333e6
