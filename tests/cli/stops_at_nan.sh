#!/usr/bin/env bash
# A NaN stops a run, says where it arose, and leaves the last good checkpoint.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

for path in path=fused path=general; do
    # Steps count from 0, and the probe's from 1: its 20th is step 3 of the third rollout.
    while IFS='|' read -r setting text; do
        shows "$path $setting"
        exits 1 hotloop train "${tiny[@]}" $path "$setting" checkpoint_seconds=0 --out run
        has "$err" "$text of rollout 3 (which began after 64 steps)"
        holds ".state == \"failed\" and .steps == 64 and (.error | contains(\"$text\"))" \
            run/status.json
        train "${tiny[@]}" $path "$setting" stop_after=64 --out good
        same_runs good run
        # Between saves, a GPU has the next iteration queued by the time the fault is seen.
        exits 1 hotloop train "${tiny[@]}" $path "$setting" --out unsaved
        has "$err" "$text of rollout 3 (which began after 64 steps)"
        equal "$(column unsaved steps | xargs)" '32 64'
    done <<'CASES'
env_kwargs.bad_reward_at=20|NaN or infinity in the reward of environment 0, at step 3
env_kwargs.bad_observation_at=19|NaN or infinity in the observation of environment 0, at step 3
env_kwargs.no_choice_at=19|no legal action in the mask of environment 0, at step 3
CASES

    shows "$path, an update that diverges"
    exits 1 hotloop train "${tiny[@]}" $path learning_rate=1e38 checkpoint_seconds=0 --out run
    has "$err" 'in the update after rollout 1'
    has "$err" 'lower learning_rate'
    score run
    holds '.mean_return | type == "number"'
done

shows 'weights that overflow in the last update are not saved'
exits 1 hotloop train "${tiny[@]}" learning_rate=3.4e38 n_epochs=1 batch_size=32 n_timesteps=32 \
    max_grad_norm=1e30 --out run
has "$err" 'NaN or infinity in the weights'
score run
