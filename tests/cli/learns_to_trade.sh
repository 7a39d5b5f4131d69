#!/usr/bin/env bash
# The sample profits from a planted cycle, on bars that it has not seen, and not from a random walk.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

shows 'a planted cycle'
train market n_timesteps=100000 --out run
score run --policy best --split test
holds '.backtest | .synthetic and .return > 1 and .sharpe > 10 and .buy_and_hold.sharpe < 3'

# Over the test split's 2,000 bars, luck gives a yearly Sharpe ratio a standard deviation of 2.1.
shows 'a random walk'
train market n_timesteps=100000 env_kwargs.series=walk --out run
score run --policy best --split test
holds '.backtest | (.sharpe // 0) < 4.2'
# Ten times as many bars, of another walk, narrow that to 0.66.
score run --policy best --split all env_kwargs.series_seed=1 env_kwargs.bars=20000
holds '.backtest | (.sharpe // 0) < 1.3'
