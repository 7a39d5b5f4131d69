#!/usr/bin/env bash
# Signals, kill -9 and a full disk cost a run nothing.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

# The budget is never reached, so that a signal always finds the run alive.
endless=("${tiny[@]}" n_timesteps=1e12 normalize=true eval_freq=96 n_eval_episodes=2 log_interval=2)

# Takes `run` a little further, and compares it with a run that nothing befell.
equals_unbroken() {
    local steps=$(($(saved_steps run) + 128))
    train --resume run stop_after=$steps checkpoint_seconds=60 max_seconds=null
    train "${endless[@]}" stop_after=$steps --out whole
    same_runs whole run
    equal "$(cat run/events.* | wc -c)" "$(cat whole/events.* | wc -c)"
}

shows 'a signal saves and exits with 128 plus its number'
for signal in INT TERM USR1; do
    before=$(saved_steps run)
    start "${endless[@]}" --out run --continue
    until [[ $(run_status run state) == running ]]; do
        kill -0 "$pid"
        sleep 0.01
    done
    stop $signal $((128 + $(kill -l $signal)))
    holds ".state == \"stopped\" and .steps > $before and .steps > 0" run/status.json
    equal "$(column run steps | tail -n 1)" "$(saved_steps run)"
done
equals_unbroken
cmp whole/best.safetensors run/best.safetensors

shows 'kill -9, most often in the middle of a save'
for ((kill = 0; kill < 8; kill++)); do
    before=$(saved_steps run)
    start "${endless[@]}" checkpoint_seconds=$((kill % 2))e-2 --out run --continue
    # The last two come while the program starts.
    ((kill >= 6)) || wait_for_steps run $((before + 64))
    sleep "0.00$((RANDOM % 10))"
    stop KILL 137
done
# What a crash leaves of a row and of an event file.
printf '12' >>run/progress.csv
echo half >run/events.out.tfevents.1.hotloop.partial
# The checkpoint may be ahead of status.json.
train --resume run max_seconds=0
equals_unbroken

shows 'a folder takes one run at a time, and can be scored meanwhile'
start "${endless[@]}" checkpoint_seconds=0 --out run
wait_for_steps run 96
refused 'run is in use by another run' train "${endless[@]}" --out run
refused 'run is in use by another run' train "${endless[@]}" --out run --continue
refused 'run is in use by another run' train --resume run
for policy in last best last best; do score run --policy $policy; done
stop TERM 143

# Usage: limited KIB COMMAND...
limited() (ulimit -f "$1" && "${@:2}")

shows 'a save that fails halfway leaves the last checkpoint'
train "${endless[@]}" stop_after=96 --out run
cp run/checkpoint.safetensors saved
exits 1 limited $(($(wc -c <saved) / 1024 - 1)) hotloop train --resume run
has "$err" 'cannot write run/checkpoint.safetensors'
holds '.state == "failed" and (.error | contains("make room"))' run/status.json
cmp saved run/checkpoint.safetensors
empty "$(find run -name '*.partial')"

echo 'and so does a log that cannot grow'
exits 1 limited $(($(wc -c <saved) / 1024 + 8)) hotloop train --resume run checkpoint_seconds=0
has "$err" 'cannot write run/events'
holds '.state == "failed" and .steps > 96' run/status.json
equals_unbroken
