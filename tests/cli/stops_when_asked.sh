#!/usr/bin/env bash
# Nothing that takes long keeps a run from stopping, and no stop changes its result.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

# Usage: until_logged TEXT
until_logged() {
    until grep -qF -- "$1" "$scratch/log"; do
        kill -0 "$pid" || fail "the run ended early: $(<"$scratch/log")"
        sleep 0.01
    done
}

# Prints how many steps of an evaluation take some two seconds.
measure_evaluation() {
    local length=50 began microseconds=0
    train "$@" --out probe
    while ((microseconds < 500000)); do
        length=$((2 * length)) began=${EPOCHREALTIME/./}
        score probe env_kwargs.length=$length
        microseconds=$((${EPOCHREALTIME/./} - began))
    done
    echo $((length * 2000000 / microseconds))
}

shows 'an evaluation is abandoned, and a resume plays it again'
settings=("${tiny[@]}" n_timesteps=64 eval_freq=64 n_eval_episodes=256 normalize=true)
settings+=("env_kwargs.length=$(measure_evaluation "${settings[@]}")" env_kwargs.max_episode_steps=2e9)
train "${settings[@]}" --out whole
start "${settings[@]}" checkpoint_seconds=0 --out run
wait_for_steps run 32
sleep 0.2
stop INT 130
has "$scratch/log" 'waiting for'
has "$scratch/log" 'an evaluation was abandoned'
holds '.state == "stopped" and .steps == 64' run/status.json
echo 'also by max_seconds, and by kill -9'
train --resume run max_seconds=0.1
holds '.state == "stopped"'
start --resume run max_seconds=null checkpoint_seconds=60
sleep 0.3
stop KILL 137
train --resume run max_seconds=null checkpoint_seconds=60
same_runs whole run
cmp whole/best.safetensors run/best.safetensors

shows 'a second signal does not wait for a generation'
evolution=(env=probe algo=es 'optimizer={type: OPENAI_ES, population_size: 4}' brain.number_neurons=3)
start "${evolution[@]}" env_kwargs.length=0 env_kwargs.max_episode_steps=2e9 --out stuck
wait_for_steps stuck 0
kill -TERM "$pid"
until_logged 'waiting for this generation'
sleep 0.2
stop TERM 143
holds '.steps == 0' stuck/status.json

echo 'and the last checkpoint resumes exactly'
evolution+=(env_kwargs.length=300 number_generations=1e6)
for signal in KILL TERM KILL TERM; do
    before=$(saved_steps run)
    start "${evolution[@]}" checkpoint_seconds=0 --out run --continue
    wait_for_steps run $((before + 2))
    sleep "0.00$((RANDOM % 10))"
    stop $signal $((128 + $(kill -l $signal)))
done
steps=$(($(saved_steps run) + 20000))
train --resume run stop_after=$steps checkpoint_seconds=60
train "${evolution[@]}" stop_after=$steps --out whole
same_runs whole run
