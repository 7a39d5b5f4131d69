#!/usr/bin/env bash
# Training on the fused path makes a policy that balances the pole.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

# A policy that acts at random scores about 22.
shows 'CartPole'
train CartPole-v1 n_envs=32 n_steps=32 n_minibatches=4 n_epochs=4 n_timesteps=30000 \
    learning_rate=lin_0.004 gamma=0.98 gae_lambda=0.9 normalize=true --out run
holds '.path == "fused" and .mean_return >= 80'
score run --episodes 8
holds '.mean_return >= 150'
