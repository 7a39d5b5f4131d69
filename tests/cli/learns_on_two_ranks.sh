#!/usr/bin/env bash
# PPO learns on two ranks as on one. A policy that acts at random scores about 22.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/ranks.sh
source "$here/ranks.sh"

if [[ $program == *-emulated ]]; then
    shows 'the return rises through the tensor kernels and NCCL'
    train_on 2 CartPole-v1 n_envs=64 n_steps=24 n_minibatches=3 n_epochs=3 learning_rate=3e-3 \
        n_timesteps=25000
    holds '.mean_return >= 50'
    exit
fi
for seed in 0 1 2; do
    shows "seed $seed"
    train_on 2 cartpole --seed $seed --out run
    score run --episodes 100
    holds '.mean_return >= 475'
done
