#!/usr/bin/env bash
# `train --tune` tries wider settings, and what it prints can be trained with.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

short=("${tiny[@]}" max_seconds=0.1)

shows 'The best trial has the highest mean of its evaluations, and nothing is saved.'
train "${short[@]}" --tune
holds '.trials | length > 1 and .[0].settings == {} and all(.steps > 0 and (.returns | length) == 4)'
holds '[.trials[1:][].settings.n_envs] | .[0] > 4 and . == unique'
holds '.trials | all((.returns | add / 4) - .mean_return | fabs < 1e-9)'
# shellcheck disable=SC2016 # a variable of jq's
holds '(.trials | map(.mean_return) | max) as $most | .best == first(.trials[] | select(.mean_return == $most)).settings'
empty "$(ls -A)"

shows 'The settings that it prints train, also where the given ones count minibatches.'
echo '{env: CartPole-v1, n_minibatches: 2, n_steps: 8}' >mine.yml
exits 0 hotloop train mine.yml max_seconds=0.1 --tune
has "$out" 'as given'
read -ra settings < <(grep -om 1 'n_envs=.*' "$out")
train mine.yml "${settings[@]}" n_timesteps=1 --out run
holds ".n_envs == ${settings[0]#n_envs=}" run/config.json

shows 'Trials that diverge are reported.'
exits 1 hotloop train "${short[@]}" learning_rate=1e38 --tune
has "$out" 'it failed: NaN or infinity'
has "$err" 'every trial failed'

shows 'It refuses what it cannot do.'
refused 'saves nothing' train "${short[@]}" --tune --out run
refused 'does not take es' train cartpole-cma-es --tune
refused 'n_envs' train "${short[@]}" n_envs=0 --tune
empty "$(ls -A)"
