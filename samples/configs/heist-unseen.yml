# Evolve a CNN and CTRNN on ever new levels of heist, and score it on unseen ones
algo: es
env: heist
env_kwargs: {distribution_mode: fork, numbered_levels: true, screen_size: 32}
number_generations: 300
eval_freq: 5e6
n_eval_episodes: 4000
optimizer: {type: OPENAI_ES, population_size: 256, fix_seed_for_generation: false}
episode_runner: {number_fitness_runs: 4, max_steps_per_run: 100}
brain:
  type: CNN_CTRNN
  cnn_conf:
    {conv_size1: 2, conv_stride1: 2, maxp_size1: 1, maxp_stride1: 1,
     conv_size2: 3, maxp_size2: 2, maxp_stride2: 2}
  ctrnn_conf:
    number_neurons: 16
    delta_t: 0.5
    neuron_activation_inplace: true
    normalize_input: true
    parameter_perturbations: 0.1
