#!/usr/bin/env bash
# Evolution from the command line: its table, its files, resuming, and scoring.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

small=(algo=es env=probe env_kwargs.actions=continuous env_kwargs.length=5 number_generations=6
    brain.number_neurons=3 episode_runner.number_fitness_runs=2)
mu='optimizer={type: MU_ES, mu: 3, lambda_: 5, extra_from_hof: 2, hof_size: 3}'

shows 'the table is printed and logged'
exits 0 hotloop train "${small[@]}" "$mu" --out run
equal "$(head -n 1 "$out" | xargs)" 'gen nevals steps min avg std max'
equal "$(sed -n 2,7p "$out" | awk '{ print $1, $2, $3 }')" "$(seq -f '%g 8 80' 0 5)"
equal "$(column run gen)" "$(seq 0 5)"
equal "$(column run steps)" "$(seq 80 80 480)"
equal "$(column run gen_steps | sort -u) $(column run nevals | sort -u)" '80 8'
equal "$(column run avg)" "$(column run mean_return)"
near "$(column run max | tail -n 1)" "$(awk 'NR == 7 { print $7 }' "$out")" 1e-4

shows 'the hall of fame holds the best of all generations, and its first is the best policy'
train "${small[@]}" "$mu" --out run
has "$err" nevals
best=$(column run max | sort -g | tail -n 1)
near "$(tensor run/hall_of_fame.safetensors fitness | cut -d ' ' -f 1)" "$best" 1e-5
near "$(column run hof_max | tail -n 1)" "$best" 1e-5
genome=$(tensor run/best.safetensors genome)
equal "$(wc -w <<<"$genome")" "$(jq .parameters "$out")"
[[ $(tensor run/hall_of_fame.safetensors genomes) == "$genome "* ]]

shows 'the policy that evaluations chose outlasts them'
train "${small[@]}" 'optimizer={type: CMA_ES, population_size: 8}' eval_freq=1 --out run
cp run/best.safetensors chosen
train --resume run eval_freq=null number_generations=7
cmp chosen run/best.safetensors

split_equals_whole() {
    shows "split equals whole: $*"
    train "${small[@]}" "$@" --out whole
    train "${small[@]}" "$@" stop_after=200 --out split
    holds '.state == "stopped" and .steps >= 200'
    differ whole/checkpoint.safetensors split/checkpoint.safetensors
    train --resume split
    same_runs whole split
    cmp whole/best.safetensors split/best.safetensors
    cmp whole/hall_of_fame.safetensors split/hall_of_fame.safetensors
}
split_equals_whole "$mu" brain.parameter_perturbations=0.1 eval_freq=150 log_interval=2
split_equals_whole "$mu" path=general
split_equals_whole 'optimizer={type: CMA_ES, population_size: 8, efficiency_weight: 0.5}'
split_equals_whole 'optimizer={type: CMA_ES, population_size: 8, diagonal: true}' 'brain={type: LSTM}'
split_equals_whole 'optimizer={type: OPENAI_ES, population_size: 8}'
split_equals_whole 'optimizer={type: OPENAI_ES, population_size: 8, rank: 1}' \
    'brain={type: FeedForward, hidden_layers: [8, 8]}'
split_equals_whole env=heist 'env_kwargs={screen_size: 12, distribution_mode: easy}' \
    'episode_runner={max_steps_per_run: 9}' 'optimizer={type: CMA_ES, population_size: 8}' \
    'brain={type: CNN_CTRNN, cnn_conf: {conv_size1: 3, maxp_size1: 2, maxp_stride1: 2, conv_size2: 2}}'

shows 'a finished run takes a new budget, and config.json repeats it'
train "${small[@]}" "$mu" --out whole
train "${small[@]}" "$mu" number_generations=2 --out run
train --resume run number_generations=6
same_runs whole run
train run/config.json graphs=false --out again
same_runs whole again
refused 'optimizer.mu is 4, but was 3' train --resume run optimizer.mu=4

shows 'checkpoint_frequency saves by generations'
start "${small[@]}" "$mu" number_generations=1e9 optimizer.checkpoint_frequency=7 verbose=0 --out run
wait_for_steps run 1000
stop KILL 137
equal $((($(tensor run/checkpoint.safetensors search.generation) - 1) % 7)) 0

shows 'eval and play give the same episodes'
train "${small[@]}" "$mu" --out run
score run --episodes 3 --seed 5
holds '.lengths == [5, 5, 5] and (.returns | unique | length > 1)'
returns=$(jq -c .returns "$out")
exits 0 hotloop play run --episodes 3 --seed 5 --gif run.gif --json
holds ".returns == $returns and .frames == 18"
score run --episodes 3 --seed 6
holds ".returns != $returns"
score run episode_runner.max_steps_per_run=2 --policy best
holds '.mean_length == 3'
refused 'leave out --stochastic' eval run --stochastic
refused 'brain.number_neurons is 4, but was 3' eval run brain.number_neurons=4
refused 'not a hotloop policy but a hotloop hall of fame' eval run --policy run/hall_of_fame.safetensors

shows '--init starts any optimiser from a policy'
train "${small[@]}" "$mu" --out first
for type in MU_ES CMA_ES OPENAI_ES; do
    train "${small[@]}" optimizer.type=$type number_generations=0 --init first --out $type
    cmp first/policy.safetensors $type/policy.safetensors
done
train "${small[@]}" 'brain={type: FeedForward, indirect_encoding: true}' --out indirect
train "${small[@]}" 'brain={type: FeedForward}' --init indirect --out direct
refused 'belongs to the algorithm es' train "${tiny[@]}" --init first --out ppo

shows 'NaN fitness is counted, and stops a run only when there is nothing else'
nan=("${small[@]}" "$mu" env_kwargs.length=2 env_kwargs.odd_length=5 env_kwargs.bad_reward_at=4
    episode_runner.number_fitness_runs=1 optimizer.fix_seed_for_generation=false)
train "${nan[@]}" --out run
(($(column run nan_fitness | paste -s -d +) > 0))
holds '.mean_return != null'
exits 1 hotloop train "${nan[@]}" env_kwargs.length=5 --out broken
has "$err" 'every candidate of generation 0'
holds '.state == "failed"' broken/status.json
