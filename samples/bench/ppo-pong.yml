# Benchmark: the 24 Pongs of Stable-Baselines3's issue 1124, with Gym Retro's eight buttons.
env: PongNoFrameskip-v4
env_kwargs: {buttons: true}
env_wrapper:
  - StochasticFrameSkip: {'n': 4, stickprob: 0.25}
  - WarpFrame
  - ClipRewardEnv
frame_stack: 4
policy: CnnPolicy
n_timesteps: 1e7
n_envs: 24
n_steps: 128
batch_size: 256
n_epochs: 4
learning_rate: 2.5e-4
clip_range: 0.2
ent_coef: 0.01
