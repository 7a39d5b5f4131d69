#!/usr/bin/env bash
# Run folders of each released format open whole. Never write one of them again.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

# All were paused after they had learnt, with periodic evaluation and most with normalisation.
# 1-chase is from a C file with a header and a table.
# The bounds leave room for the last bits, which differ between machines.
while read -r name least; do
    shows "$name"
    saved=$here/saved/$name
    cp -r "$saved" run
    for policy in last best; do
        score run --policy $policy
        holds ".mean_return >= $least"
    done

    # With its budget cut to what it has done, a run loads its checkpoint and saves it again.
    steps=$(saved_steps run)
    train --resume run n_timesteps="$steps"
    near "$(jq .mean_return "$out")" "$(jq .mean_return "$saved/status.json")" 1e-3
    for tensor in $(header "$saved/policy.safetensors" | jq -r 'del(.__metadata__) | keys[]'); do
        equal "$(tensor run/policy.safetensors "$tensor")" \
            "$(tensor "$saved/policy.safetensors" "$tensor")"
    done

    # The episodes that were under way end as a trained policy's do.
    rm -r run && cp -r "$saved" run
    train --resume run
    holds ".state == \"finished\" and .steps > $steps and .mean_return >= $least"
    rows=$(column "$saved" steps | wc -l)
    for column in $(head -n 1 "$saved/progress.csv" | tr , ' '); do
        equal "$(column run "$column" | sed -n "1,${rows}p")" "$(column "$saved" "$column")"
    done
    score run
    holds ".mean_return >= $least"
    train "$saved/config.json" --dry-run
done <<'RUNS'
1-breakout 20
1-cartpole 150
1-chase 3
1-pendulum -600
1-quadrotor 150
RUNS
