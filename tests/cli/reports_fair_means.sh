#!/usr/bin/env bash
# At any width, what a frozen policy's run reports is empty or agrees with an evaluation.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

corners=$here/../environments/files/corners.c
frozen=(learning_rate=0 n_epochs=1 n_minibatches=1 'policy_kwargs.net_arch=[8, 8]' log_interval=1)
widths=(1 3 64 1000 65536)
[[ $program != *-emulated ]] || widths=(3 300)

# Usage: agrees COLUMN MEAN DEVIATION EPISODES. Every figure is within four and a half standard
# errors, and there is one at least.
agrees() {
    column run "$1" | jq -sc . >figures.json
    holds "length > 0 and all(. - ($2) | fabs <= 4.5 * ($3) / ($4 | sqrt))" figures.json
}

while read -r env steps options; do
    for width in "${widths[@]}"; do
        # The widest runs of long episodes are left out for time.
        [[ $env == "$corners" ]] || { [[ $program != *-emulated ]] && ((width * steps < 2 ** 22)); } || continue
        shows "${env##*/} in $width environments"
        # shellcheck disable=SC2086 # the options are words
        train "$env" $options "${frozen[@]}" n_envs="$width" n_steps=8 seed="$width" \
            n_timesteps=$((width * steps * (width < 100 ? 100 / width : 1))) --out run
        holds '.evaluated == false'
        last=$(jq .mean_return "$out")
        score run --stochastic --episodes 1000
        mean=$(jq .mean_return "$out") deviation=$(jq .std_return "$out")
        # The first figure has one episode of each environment, and the last has a hundred.
        agrees mean_return "$mean" "$deviation * 1.1" $((width < 100 ? width : 100))
        near "$last" "$mean" "4 * $deviation / 9"
        [[ $env == "$corners" ]] || continue
        near "$mean" '25 - 0.75 * 20' "4 * $deviation / 31"
        agrees env/won 0.25 0.433 "$width"
    done
done <<RUNS
$corners 48
CartPole-v1 160
MountainCarContinuous-v0 2400
Acrobot-v1 2400 env_kwargs.max_episode_steps=1100
RUNS

shows 'lucky episodes meet no target, and a run without a figure evaluates'
train "$corners" env_kwargs.length=40 "${frozen[@]}" n_envs=512 n_steps=8 n_timesteps=8192 \
    target_return=50 n_eval_episodes=400 --out run
holds '.steps == 8192 and .evaluated and (.mean_return + 5 | fabs) < 12'
holds '.evaluated' run/status.json
empty "$(column run mean_return | xargs)$(column run env/won | xargs)"
exits 0 hotloop train "$corners" algo=impala num_actors=128 unroll_length=4 batch_size=64 \
    core_size=8 total_environment_frames=1024 --out impala
has "$out" 'that is from an evaluation'

shows 'statistics keep six digits, and add up between rows'
train "$corners" env_kwargs.length=4 "${frozen[@]}" n_envs=4 n_steps=4 n_timesteps=1600 --out each
near "$(column each env/huge | sort -u | tail -n 1) / 7.654321e17" 1 1e-6
near "$(column each env/minute | sort -u | tail -n 1) / -1.234567e-19" 1 1e-6
train "$corners" env_kwargs.length=4 "${frozen[@]}" n_envs=4 n_steps=4 n_timesteps=1600 \
    log_interval=50 --out thinned
# One iteration's four or five episodes could give only multiples of a fifth or a quarter.
column thinned env/won | jq -sc . >won.json
holds 'length == 2 and all(. > 0.15 and . < 0.35) and any(. * 20 | . - round | fabs > 1e-3)' won.json
