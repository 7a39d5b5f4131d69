#!/usr/bin/env bash
# Run folders of evolutions in each released format open whole. Never write one of them again.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

# Each was paused after it had learnt. A new search scores under 150 on CartPole. 1-heist-es has a
# CNN_CTRNN brain, in a level that no constant action solves and where a new search scores 0.
while read -r name solved population resumed; do
    shows "$name"
    saved=$here/../saved/$name
    cp -r "$saved" run
    for policy in last best; do
        score run --policy $policy
        holds ".mean_return >= $solved"
    done

    # With its budget cut to what it has done, a run loads its checkpoint and saves it again.
    done=$(column "$saved" time/iterations | tail -n 1)
    train --resume run number_generations="$done"
    near "$(jq .mean_return "$out")" "$(jq .mean_return "$saved/status.json")" 1e-3
    same_tensors {run,"$saved"}/policy.safetensors genome
    same_tensors {run,"$saved"}/hall_of_fame.safetensors genomes fitness

    train --resume run number_generations=$((done + 2))
    holds ".state == \"finished\" and .mean_return >= $population"
    keeps_rows run "$saved" $(($(column "$saved" steps | wc -l) - 1))
    score run
    holds ".mean_return >= $resumed"
done <<'RUNS'
1-mu-es 475 200 400
1-cma-es 475 200 400
1-openai-es 475 200 400
1-heist-es 10 1 10
RUNS
