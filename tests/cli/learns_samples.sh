#!/usr/bin/env bash
# The sample environments learn, on the fused path, from a small part of their budgets.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

shows 'Breakout, where random play scores about 1'
train breakout n_timesteps=1000000 --out run
holds '.path == "fused"'
score run --episodes 20
holds '.mean_return >= 150'

shows 'the quadrotor, which crashes under random commands and earns about 8'
train quadrotor n_timesteps=1200000 --out run
holds '.path == "fused"'
near "$(column run env/distance | grep . | tail -n 1)" 0 0.5
score run --episodes 20
holds '.mean_return >= 120 and .mean_length == 250'

shows "the benchmark's network takes the fused path"
train ppo-breakout --dry-run
holds '.path == "fused"'
