#!/usr/bin/env bash
# RL Zoo's settings solve CartPole-v1 on the fused path, with every kernel run from its machine code.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/../cli/lib.sh"

shows 'ppo-zoo, for its whole budget'
train ppo-zoo --out run
holds '.path == "fused" and .mean_return >= 475'
score run --episodes 32
holds '.mean_return >= 475'
