#!/usr/bin/env bash
# A run that was saved before prices were adjusted keeps the bars that it read.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

# The file of the run 1-market-split: 2 for 1 at bar 105, which is in the validation split.
prices() {
    echo 'Date,Open,High,Low,Close,Adj Close,Volume'
    for i in {0..149}; do
        price=$((100 + i * 7 % 5)) n=$((i < 105 ? 2 : 1))
        echo "$((1600000000 + 86400 * i)),$((n * price)),$((n * 110)),$((n * 90)),$((n * price)),$price,$((500 + i))"
    done
}
restore() { rm -rf run && cp -r "$here/../saved/1-market-split" run; }

# Buying at the open of bar 97, and holding until the close of bar 119.
holder_has() { near "$(jq .backtest.buy_and_hold.return "$out")" "103 / $1 / 1.0025 - 1" 1e-9; }

shows 'it is scored on its own copy, and on the adjusted prices when it is given the file'
prices >prices.csv
restore
score run
holder_has 208
score run env_kwargs.csv=prices.csv
holder_has 104

echo 'it resumes on that copy, and --continue takes the file as it was read then'
train --resume run
holds '.state == "finished"'
cmp run/environment/prices.bars "$here/../saved/1-market-split/environment/prices.bars"
mv run resumed
restore
command=(market env_kwargs.csv=prices.csv env_kwargs.forecast_len=1 n_envs=4 n_steps=4 batch_size=16
    'policy_kwargs.net_arch=[4, 4]' n_timesteps=64 --out run --continue)
refused 'env_kwargs.csv is "150 bars with checksum' train "${command[@]}"
train "${command[@]}" env_kwargs.splits=raw
cmp run/policy.safetensors resumed/policy.safetensors

echo 'without its adjusted close, the file needs the option in every command'
cut -d , -f 1-5,7 prices.csv >jump.csv
refused 'give env_kwargs.splits=adjust' eval run env_kwargs.csv=jump.csv env_kwargs.splits=null
score run env_kwargs.csv=jump.csv env_kwargs.splits=adjust
holder_has 104
