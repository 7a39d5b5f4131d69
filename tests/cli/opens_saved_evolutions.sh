#!/usr/bin/env bash
# Run folders of evolutions in each released format open whole. Never write one of them again.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

# Each was paused after it had learnt CartPole, which a new search scores under 150 on.
for name in 1-mu-es 1-cma-es 1-openai-es; do
    shows "$name"
    saved=$here/saved/$name
    cp -r "$saved" run
    for policy in last best; do
        score run --policy $policy
        holds '.mean_return >= 475'
    done

    # With its budget cut to what it has done, a run loads its checkpoint and saves it again.
    done=$(column "$saved" time/iterations | tail -n 1)
    train --resume run number_generations="$done"
    near "$(jq .mean_return "$out")" "$(jq .mean_return "$saved/status.json")" 1e-3
    for pair in policy:genome hall_of_fame:genomes hall_of_fame:fitness; do
        file=${pair%:*}.safetensors
        equal "$(tensor "run/$file" "${pair#*:}")" "$(tensor "$saved/$file" "${pair#*:}")"
    done

    train --resume run number_generations=$((done + 2))
    holds '.state == "finished" and .mean_return >= 200'
    rows=$(column "$saved" steps | wc -l)
    for column in $(head -n 1 "$saved/progress.csv" | tr , ' '); do
        equal "$(column run "$column" | sed -n "1,$((rows - 1))p")" \
            "$(column "$saved" "$column" | sed -n "1,$((rows - 1))p")"
    done
    score run
    holds '.mean_return >= 400'
done
