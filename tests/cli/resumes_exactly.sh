#!/usr/bin/env bash
# A run that was split in two equals one that was not.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

# Twenty updates, against ten and ten. The pause falls in the middle of episodes.
split_equals_whole() {
    shows "split equals whole: $*"
    train "${tiny[@]}" n_timesteps=640 "$@" --out whole
    holds ".path == \"${1#path=}\""
    train "${tiny[@]}" n_timesteps=640 "$@" stop_after=320 --out split
    holds '.state == "stopped" and .steps == 320' split/status.json
    differ whole/policy.safetensors split/policy.safetensors
    train --resume split
    holds '.state == "finished" and .steps == 640'
    same_runs whole split
    cmp whole/config.json split/config.json
}

for path in path=fused path=general; do
    split_equals_whole $path env_kwargs.masked=true log_interval=3 target_kl=1e-5
    split_equals_whole $path env_kwargs.actions=continuous env_kwargs.length=0 \
        env_kwargs.max_episode_steps=7 use_sde=true sde_sample_freq=3 normalize=true eval_freq=200
    cmp whole/best.safetensors split/best.safetensors
done
split_equals_whole path=general env=pixels 'env_kwargs={}'

shows 'the schedule and the optimiser go on from where they were'
train "${tiny[@]}" n_timesteps=3200 stop_after=1600 --out run
equal "$(tensor run/checkpoint.safetensors adam.count)" $((50 * 2 * 2))
# With its budget cut to what it has done, a run loads its checkpoint and saves it again.
cp -r run copy
train --resume copy n_timesteps=1600
holds '.state == "finished"' copy/status.json
cmp run/checkpoint.safetensors copy/checkpoint.safetensors
train --resume run stop_after=1632
near "$(column run train/learning_rate | tail -n 1)" 4.9e-4 1e-10
equal "$(tensor run/checkpoint.safetensors adam.count)" $((51 * 2 * 2))

shows 'a new budget stretches the schedule'
train "${tiny[@]}" --out run
train --resume run n_timesteps=640
equal "$(column run steps)" "$(seq 32 32 640)"
near "$(column run train/learning_rate | sed -n 11p)" '0.001 * (1 - 352 / 640)' 1e-10
holds '.n_timesteps == 640' run/config.json

shows 'with neither a checkpoint nor a policy, a run starts again'
train "${tiny[@]}" --out whole
train "${tiny[@]}" stop_after=160 --out run
rm run/{checkpoint,policy}.safetensors
train --resume run
same_runs whole run

shows 'the count of steps crosses 2^31 and 2^32'
for from in 2147483000 4294967000; do
    to=$((from + 1024))
    train "${tiny[@]}" n_timesteps=10000000000 stop_after=32 --out "$from"
    set_first "$from/checkpoint.safetensors" counters "$from"
    train --resume "$from" stop_after=$to
    has "$out" "\"steps\": $to,"
    has "$from/status.json" "\"steps\": $to,"
    has "$from/config.json" '"n_timesteps": 10000000000,'
    equal "$(tensor "$from/checkpoint.safetensors" counters | cut -d ' ' -f 1)" $to
    equal "$(column "$from" steps | tail -n 1)" $to
    equal "$(column "$from" time/total_timesteps | tail -n 1)" $to
    near "$(column "$from" train/learning_rate | tail -n 1)" "0.001 * (1 - $to / 1e10)" 1e-10
done
