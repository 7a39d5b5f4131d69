#!/usr/bin/env bash
# A sweep's trials are ordinary runs, however they are packed or spread.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/ranks.sh
source "$here/ranks.sh"
# shellcheck source=tests/cli/studies.sh
source "$here/studies.sh"

# Usage: trials_equal_runs SETTING...
trials_equal_runs() {
    shows "a trial gives the policy that it gives alone: $*"
    sweep "$@" sweep.stages=2 n_eval_episodes=2 --trials 3 --out study
    holds '.complete == 3 and .state == "finished"'
    local best
    best=$(jq .best.trial "$out")
    train study/best.json eval_freq=1e9 --out alone
    cmp alone/policy.safetensors "study/trials/$best/policy.safetensors"
    near "$(column alone eval/mean_reward | tail -n 1)" "$(trials study score | sort -g | tail -n 1)" 1e-6
    train study/trials/2/config.json --out last
    cmp last/policy.safetensors study/trials/2/policy.safetensors
    differ study/trials/{1,2}/policy.safetensors
}

rate='search.learning_rate={log: [1e-4, 1e-1]}'
short=("${tiny[@]}" n_timesteps=64)
trials_equal_runs "${short[@]}" "$rate" 'search.gamma={linear: [0.5, 1]}' 'search.n_epochs=[1, 2]'
trials_equal_runs "${short[@]}" "$rate" policy=MlpLstmPolicy batch_size=32 \
    'search.policy_kwargs.lstm_hidden_size={integer: [2, 9]}'
trials_equal_runs algo=impala env=probe core_size=8 unroll_length=4 num_actors=2 \
    total_environment_frames=32 "$rate" --seed 0
trials_equal_runs cartpole-cma-es number_generations=2 optimizer.population_size=4 \
    episode_runner.max_steps_per_run=12 'search.optimizer.sigma={log: [0.1, 2]}'

shows 'ranks change nothing, and a trial averages its seeds'
study=("${short[@]}" "$rate" n_epochs=1 sweep.parallel=3 sweep.stages=1 n_eval_episodes=2 --trials 4 --seeds 2)
sweep "${study[@]}" --out one
exits 0 on 2 sweep "${study[@]}" --out two --json
holds '.ranks == 2 and .complete == 4'
same_studies one two
cmp {one,two}/trials/3/seed-1/policy.safetensors
score one/trials/3/seed-0 && first=$(jq .mean_return "$out")
score one/trials/3/seed-1 --seed 1
near "($first + $(jq .mean_return "$out")) / 2" "$(trials one score | tail -n 1)" 1e-6

shows 'a trial that diverges is recorded, and those that shared its launches go on'
sweep "${short[@]}" 'search.learning_rate=[0.001, 3e38]' 'search.gamma=[0.9, 1]' sweep.sampler=random n_eval_episodes=2 \
    --trials 4 --out study
holds '.failed > 0 and .complete > 0 and .failed + .complete == 4 and .best.values.learning_rate == 0.001'
equal "$(grep -c 'failed,,.*,3e+38.*learning_rate' study/trials.csv)" "$(jq .failed "$out")"

shows 'the benchmark'
exits 0 hotloop bench sweep n_timesteps=512 n_epochs=1 sweep.trials=2 --seconds 0.01 --json
holds '.unit == "seconds" and .value > 0 and .steps == 1024 and .path == "fused"'
