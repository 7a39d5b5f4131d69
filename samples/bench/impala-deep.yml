# Benchmark: IMPALA's deep network with the settings of scalable_agent's DMLab-30 run
algo: impala
level_name: rooms_keys_doors_puzzle
network: deep
num_actors: 150
batch_size: 32
entropy_cost: 0.0033391318945337044
learning_rate: 0.00031866995608948655
total_environment_frames: 1e9
reward_clipping: soft_asymmetric
