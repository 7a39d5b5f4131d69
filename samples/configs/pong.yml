# PPO with a CnnPolicy on Pong, with RL Zoo's wrappers. It needs the ROM: pip install ale-py.
env: PongNoFrameskip-v4
env_wrapper: AtariWrapper
frame_stack: 4
policy: CnnPolicy
n_timesteps: 2e6
n_envs: 16
n_steps: 64
batch_size: 256
n_epochs: 4
learning_rate: lin_5e-4
clip_range: 0.1
ent_coef: 0.01
stats_window_size: 20
