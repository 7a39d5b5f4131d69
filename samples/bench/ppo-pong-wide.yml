# Benchmark: PPO on 4,096 Pongs, for a GPU.
env: PongNoFrameskip-v4
env_wrapper: AtariWrapper
frame_stack: 4
policy: CnnPolicy
n_timesteps: 2e7
n_envs: 4096
n_steps: 16
n_minibatches: 16
n_epochs: 4
learning_rate: lin_1e-3
clip_range: 0.2
ent_coef: 0.01
