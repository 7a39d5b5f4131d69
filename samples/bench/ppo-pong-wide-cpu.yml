# Benchmark: PPO on 256 Pongs, for a CPU.
env: PongNoFrameskip-v4
env_wrapper: AtariWrapper
frame_stack: 4
policy: CnnPolicy
n_timesteps: 3e6
n_envs: 256
n_steps: 16
n_minibatches: 16
n_epochs: 4
learning_rate: lin_1e-3
clip_range: 0.2
ent_coef: 0.01
