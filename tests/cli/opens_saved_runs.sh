#!/usr/bin/env bash
# Run folders of each released format open whole. Never write one of them again.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

export CC=$here/quick-cc

# Usage: restore NAME. Copies the folder to `run`. The build makes the cartridge that 1-catch kept.
restore() {
    rm -rf run && cp -r "$here/../saved/$1" run
    [[ $1 != 1-catch ]] || install -D "$cartridges/catch.bin" run/environment/rom.bin
    [[ ! $1 =~ chase|recall ]] || train run/config.json --dry-run --trust
}

# All were paused after they had learnt, most with periodic evaluation and normalisation.
# 1-chase is from a C file with a header and a table, and 1-market from a price file.
# 1-recall has an LSTM, and 1-catch sees pixels. 1-heist-ppo has a CnnPolicy, in a level that no
# constant action solves.
# The bounds leave room for the last bits, which differ between machines.
while read -r name least policies; do
    shows "$name"
    saved=$here/../saved/$name
    restore "$name"
    for policy in $policies; do
        score run --policy "$policy"
        holds ".mean_return >= $least"
    done

    # With its budget cut to what it has done, a run loads its checkpoint and saves it again.
    steps=$(saved_steps run)
    read -r budget iteration < <(jq -r 'if .algo == "impala"
        then "total_environment_frames \(.num_actors * .unroll_length)"
        else "n_timesteps \(.n_envs * .n_steps)" end' run/config.json)
    train --resume run "$budget=$steps"
    near "$(jq .mean_return "$out")" "$(jq .mean_return "$saved/status.json")" 1e-3
    same_tensors run/policy.safetensors "$saved/policy.safetensors"

    # In two more iterations, the episodes that were under way go on as a trained policy's do.
    restore "$name"
    steps=$((steps + 2 * iteration))
    train --resume run "$budget=$steps"
    holds ".state == \"finished\" and .steps == $steps and .mean_return >= $least"
    keeps_rows run "$saved" "$(column "$saved" steps | wc -l)"
    score run
    holds ".mean_return >= $least"
    train run/config.json --dry-run
done <<'RUNS'
1-breakout 20 last best
1-cartpole 150 last best
1-catch 4 last best
1-chase 3 last best
1-heist-ppo 5 last
1-impala 50 last best
1-market 0.1 last best
1-pendulum -600 last best
1-quadrotor 150 last best
1-recall 0.85 last best
RUNS

# Its episodes of 8 steps were 6 steps old, and a round was waiting to be learnt from.
shows 'a first-person level, and convolutions'
restore 1-lab
train --resume run stop_after=18
equal "$(column run rooms_keys_doors_puzzle/episode_frames | xargs)" 32
equal "$(column run train/n_updates | xargs)" '0 1 2'
for tensor in $(header run/policy.safetensors | jq -r 'keys[] | select(test("cnn.*weight"))'); do
    for folder in run "$here/../saved/1-lab"; do
        tensor "$folder/policy.safetensors" "$tensor" | jq -sc .
    done | jq -sc . >both.json
    holds 'transpose | map(.[0] - .[1] | fabs) | max < 0.01' both.json
done

# Games were under way. Without a search, an untrained network scores about 0.3.
shows 'AlphaZero'
restore 1-alphazero
score run numMCTSSims=1 --episodes 100
holds '.mean_return >= 0.7'
train --resume run numIters=20
cmp run/policy.safetensors "$here/../saved/1-alphazero/policy.safetensors"

# Its two games were 16 plies old. Without a search, an untrained network scores about -0.3.
shows 'Othello'
saved=$here/../saved/1-othello
restore 1-othello
score run numMCTSSims=1 --episodes 20
holds '.mean_return >= 0.5'
train --resume run numIters=2
same_tensors run/policy.safetensors "$saved/policy.safetensors"
restore 1-othello
train --resume run
holds '.state == "finished" and .steps == 192'
keeps_rows run "$saved" 2
equal "$(column run selfplay/games | sed -n 3p)" 2
near "$(column run selfplay/plies | sed -n 3p)" 32 4
near "$(column run train/loss_pi | tail -n 1)" "$(column "$saved" train/loss_pi | tail -n 1)" 0.3

[[ $device == cpu ]] || exit 0
shows 'AlphaZero goes on'
restore 1-alphazero
train --resume run
holds '.state == "finished" and .steps == 6048'
near "$(column run selfplay/plies | tail -n 1)" 8 1
near "$(column run train/loss_pi | tail -n 1)" "$(column "$here/../saved/1-alphazero" train/loss_pi | tail -n 1)" 0.3
