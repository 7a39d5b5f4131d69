#!/usr/bin/env bash
# A CnnPolicy learns to catch the ball of a cartridge, where random play scores about 1.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

shows 'catch'
train env=atari "${catch[@]}" policy=CnnPolicy 'env_kwargs.preprocess={screen_size: 44, frame_stack: 1}' \
    policy_kwargs.features_extractor_kwargs.features_dim=64 n_envs=16 n_steps=16 batch_size=64 \
    n_epochs=3 learning_rate=1e-3 gamma=0.9 n_timesteps=40000 stats_window_size=20 target_return=5 --out run
holds '.mean_return >= 5'
