#!/usr/bin/env bash
# A run that one device saved goes on, and is scored, on the other.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

for order in "cpu $device" "$device cpu"; do
    read -r first second <<<"$order"
    shows "from $first to $second"
    settings=("${tiny[@]}" env_kwargs.actions=continuous use_sde=true normalize=true precision=fp32)
    train "${settings[@]}" --device "$first" --out whole
    train "${settings[@]}" --device "$first" stop_after=160 --out run
    train --resume run --device "$second"
    equal "$(column run steps)" "$(seq 32 32 320)"
    # In fp32 the devices differ by rounding alone.
    near "$(column run train/value_loss | tail -n 1)" \
        "$(column whole train/value_loss | tail -n 1)" 1e-3
    score whole --device "$first"
    expected=$(jq .mean_return "$out")
    score run --device "$second"
    near "$(jq .mean_return "$out")" "$expected" 0.02
done

shows "a run that asked for bf16 goes on without it"
train "${tiny[@]}" precision=bf16 stop_after=160 --out run
score run --device cpu
refused 'use precision=auto' train --resume run --device cpu
train --resume run precision=auto --device cpu
holds '.steps == 320 and .precision == "fp32"'
