#!/usr/bin/env bash
# The process stays within 1.2 times the plan of --dry-run, plus 300 MB.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

# Each plan is over 400 MB, so that a second copy of it would break the bound.
while read -r name inputs envs network; do
    shows "large in its $name"
    large=(env=probe "env_kwargs.inputs=$inputs" "n_envs=$envs" n_steps=128 n_epochs=1
        n_minibatches=1 "policy_kwargs={net_arch: $network, ortho_init: false}" normalize=true
        n_timesteps=1e12 eval_freq=1 n_eval_episodes=1 checkpoint_seconds=0)
    [[ $name == network ]] || large+=(n_minibatches=64)
    train "${large[@]}" --dry-run
    holds '.memory_bytes > 4e8'
    plan=$(jq .memory_bytes "$out")
    start "${large[@]}" --out run
    wait_for_steps run 1
    peak=$(($(grep -oP 'VmHWM:\s*\K[0-9]+' "/proc/$pid/status") * 1024))
    stop KILL 137
    echo "planned $plan bytes, and used $peak"
    ((peak > plan / 2 && peak <= plan * 12 / 10 + 300000000))
done <<'CASES'
rollout 1000 1024 [4]
network 5 1 [3600, 3600]
CASES

shows 'a ten times larger population needs at most twelve times the memory'
while read -r sample key settings; do
    # shellcheck disable=SC2086 # none or several
    train "$sample" $settings "optimizer.$key=1000" --dry-run
    plan=$(jq .memory_bytes "$out")
    # shellcheck disable=SC2086
    train "$sample" $settings "optimizer.$key=10000" --dry-run
    holds ".memory_bytes > $plan and .memory_bytes <= 12 * $plan"
done <<'CASES'
es-heist lambda_
es-heist lambda_ path=general
cartpole-cma-es population_size
es-mlp population_size
CASES

shows 'OpenAI-ES stores neither noise nor candidates'
for rank in 0 1; do
    train es-mlp optimizer.rank=$rank --dry-run
    holds '.memory_bytes < 4 * .parameters * .config.optimizer.population_size / 50'
done
