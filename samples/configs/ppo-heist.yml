# PPO with the IMPALA network on 200 easy levels of heist, with procgen's published settings.
env: heist
env_kwargs: {distribution_mode: easy, num_levels: 200}
policy: CnnPolicy
policy_kwargs: {features_extractor_class: ImpalaCNN}
normalize: {norm_obs: false}
n_timesteps: 25e6
n_envs: 64
n_steps: 256
n_minibatches: 8
n_epochs: 3
learning_rate: 5e-4
gamma: 0.999
clip_range: 0.2
clip_range_vf: 0.2
ent_coef: 0.01
