#!/usr/bin/env bash
# What a run prints, and what it leaves in its folder.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

shows 'a run reports itself, and its budget is rounded up to whole rollouts'
train "${tiny[@]}" n_timesteps=300
run=$(jq -r .out "$out")
holds "(.device | startswith(\"$device\")) and .path == \"fused\" and .ranks == 1 and
    .precision == (if .device == \"cpu\" then \"fp32\" else \"bf16\" end) and .steps == 320 and
    .seconds > 0 and .startup_seconds > 0 and (.steps_per_second * .seconds - 320 | fabs) < 1e-6 and
    .parameters == 2 * (6 * 8 + 9 * 8) + 9 * 3 + 9 and (.out | startswith(\"runs/probe-\"))"
equal "$(wc -l <"$out")" 1
near "$(column "$run" mean_return | tail -n 1)" "$(jq .mean_return "$out")" 1e-5
has "$err" '100%  320 steps'
exits 1 grep -P '[\r\e]' "$err"
holds '.state == "finished" and .steps == 320 and .error == null and .version' "$run/status.json"
equal "$(find "$run" -type f -printf '%f\n' | sort | tr -d 0-9 | xargs)" "checkpoint.safetensors \
config.json events.out.tfevents..hotloop policy.safetensors progress.csv status.json"
equal "$(head -n 1 "$run/progress.csv" | cut -d , -f 1-3)" steps,seconds,mean_return
equal "$(column "$run" steps)" "$(seq 32 32 320)"
equal "$(column "$run" train/n_updates)" "$(seq 2 2 20)"
equal "$(column "$run" rollout/ep_len_mean | uniq)" 5
equal "$(column "$run" train/learning_rate | tail -n 1)" 0

shows "a policy has Stable-Baselines3's names and layouts"
train "${tiny[@]}" env_kwargs.actions=continuous env_kwargs.components=2 normalize=true \
    'policy_kwargs.net_arch={pi: [7, 6], vf: [4]}' --out run
header run/policy.safetensors >header.json
holds 'del(.__metadata__) | map_values(.shape) == {"log_std": [2],
    "mlp_extractor.policy_net.0.weight": [7, 5], "mlp_extractor.policy_net.0.bias": [7],
    "mlp_extractor.policy_net.2.weight": [6, 7], "mlp_extractor.policy_net.2.bias": [6],
    "mlp_extractor.value_net.0.weight": [4, 5], "mlp_extractor.value_net.0.bias": [4],
    "action_net.weight": [2, 6], "action_net.bias": [2],
    "value_net.weight": [1, 4], "value_net.bias": [1],
    "obs_rms.mean": [5], "obs_rms.var": [5]}' header.json
holds '.__metadata__ | .format_version == "1" and (.network | fromjson.net_arch.pi == [7, 6]) and
    (.action_space | fromjson.low == [-1, -1]) and (.observation_space | fromjson.shape == [5]) and
    (.preprocessing | fromjson | .norm_obs and .clip_obs == 10)' header.json

shows 'config.json repeats a run bit for bit, and another seed does not'
train "${tiny[@]}" normalize=true gamma=0.987654321012345678 ent_coef=0.0123456789 --seed 7 --out a
train a/config.json --out b
same_runs a b
cmp a/config.json b/config.json
train a/config.json --seed 8 --out c
differ a/policy.safetensors c/policy.safetensors

shows "paths may hold spaces and '='"
echo 'env: probe' >'my gamma=0.9.yml'
for state in finished 'already finished'; do
    exits 0 hotloop train 'my gamma=0.9.yml' "${tiny[@]}" --out 'a b/lr=0.1' --continue
    grep -q "^$state" "$out"
    exits 0 hotloop train seed=1 "${tiny[@]}" --out seed=1 --continue
    grep -q "^$state" "$out"
done
score 'a b/lr=0.1'
score seed=1 n_eval_episodes=3
holds '.episodes == 3'

shows 'a run is never overwritten'
train "${tiny[@]}" --out run
before=$(contents run)
refused 'run already holds a run' train "${tiny[@]}" --out run
equal "$(contents run)" "$before"
touch file
refused 'cannot create the folder file' train "${tiny[@]}" --out file/run
mkdir locked && chmod a-w locked
[[ -w locked ]] || refused 'cannot write to locked' train "${tiny[@]}" --out locked

shows 'a dry run and a quiet one'
train "${tiny[@]}" --out run --dry-run
holds '.parameters == 276 and .memory_bytes > 4 * 276 and .fits'
empty "$(ls)"
train "${tiny[@]}" verbose=0 log_interval=4 --out run
empty "$(<"$err")"
equal "$(column run steps | xargs)" '128 256 320'
train "${tiny[@]}" --device auto --dry-run
grep -qE '^device: (cpu|cuda:0), .*\(.+\)$' "$err"
