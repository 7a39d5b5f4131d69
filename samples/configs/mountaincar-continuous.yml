# Leave the valley on little fuel
env: MountainCarContinuous-v0
n_timesteps: 200000
n_envs: 32
n_steps: 128
n_epochs: 4
n_minibatches: 8
learning_rate: lin_0.002
gamma: 0.999
normalize: {norm_reward: false}
# Noise that is drawn anew at each step cancels out, and the car would learn to stand still.
use_sde: true
policy_kwargs:
  log_std_init: -2
