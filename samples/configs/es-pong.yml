# Evolve a CNN and CTRNN that plays Pong from pixels
algo: es
env: atari
env_kwargs: {game: pong, preprocess: {screen_size: 42, frame_stack: 2}}
number_generations: 300
optimizer: {type: OPENAI_ES, population_size: 256, sigma: 0.1, learning_rate: 0.03}
episode_runner: {max_steps_per_run: 500}
brain:
  type: CNN_CTRNN
  cnn_conf: {conv_size1: 3, maxp_size1: 2, maxp_stride1: 2, conv_size2: 3, maxp_size2: 2}
  ctrnn_conf: {number_neurons: 16, delta_t: 1, neuron_activation_inplace: true}
