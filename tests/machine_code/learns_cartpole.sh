#!/usr/bin/env bash
# RL Zoo's settings solve CartPole-v1 on the fused path, with every kernel run from its machine code.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/../cli/lib.sh"

shows 'ppo-zoo, until it meets the goal'
train ppo-zoo target_return=475 --out run
holds '.path == "fused" and .mean_return >= 475'
score run --episodes 32
holds '.mean_return >= 475'
