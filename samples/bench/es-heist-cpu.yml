# Benchmark: evolve a CNN and CTRNN on heist, at the width of a CPU
algo: es
env: heist
env_kwargs: {distribution_mode: fork, numbered_levels: true}
number_generations: 10
optimizer: {type: MU_ES, mu: 10, lambda_: 100, extra_from_hof: 1, hof_size: 10}
episode_runner:
  number_fitness_runs: 5
  max_steps_per_run: 100
  skip_repeated_frames: false # so that every step pays for its convolutions
brain:
  type: CNN_CTRNN
  ctrnn_conf:
    number_neurons: 15
    neuron_activation: relu
    delta_t: 0.05
    v_mask: logarithmic
    v_mask_param: 8
    w_mask: logarithmic
    w_mask_param: 8
    t_mask: logarithmic
    t_mask_param: 4
