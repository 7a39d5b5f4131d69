# Evolve a CNN and CTRNN that opens three doors in one level of heist, from pixels
algo: es
env: heist
env_kwargs: {distribution_mode: fork, start_level: 938, num_levels: 1, screen_size: 16}
number_generations: 200
optimizer:
  {type: OPENAI_ES, population_size: 300, weight_decay: 0.02, fix_seed_for_generation: false}
episode_runner: {max_steps_per_run: 200}
brain:
  type: CNN_CTRNN
  cnn_conf: {conv_size1: 3, maxp_size1: 2, maxp_stride1: 2, conv_size2: 3, maxp_size2: 1}
  ctrnn_conf:
    number_neurons: 16
    delta_t: 1
    neuron_activation_inplace: true
    normalize_input: true
    parameter_perturbations: 0.7 # explores
    optimize_state_boundaries: fixed
    clipping_range_min: -1
    clipping_range_max: 1
    # Neurons that drive each other can learn one level's route blind. These only remember.
    w_mask: random
    w_mask_param: 0
