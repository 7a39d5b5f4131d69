#!/usr/bin/env bash
# Long episodes are summed rightly, and those with no end are cut.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

steady=("$here/../environments/files/corners.c" env_kwargs.game=steady)
ppo=(n_envs=1 n_steps=64 batch_size=64 n_epochs=1 'policy_kwargs.net_arch=[4, 4]' n_eval_episodes=1)
evolution=(algo=es 'optimizer={type: OPENAI_ES, population_size: 2}' number_generations=1
    episode_runner.number_fitness_runs=1 'brain={type: FeedForward, hidden_layers: [2, 2]}')
# Added up in fp32 one by one, a thousand are off by 1e-5.
length=1000000
[[ $program != *-emulated ]] || length=1024

shows 'a return is within a millionth of the sum'
long=("${steady[@]}" env_kwargs.reward=0.1 "env_kwargs.length=$length")
train "${long[@]}" "${ppo[@]}" n_timesteps=$length --out ppo
holds '.evaluated == false'
near "$(jq .mean_return "$out") / $length" 0.1 1e-7
score ppo
near "$(jq .mean_return "$out") / $length" 0.1 1e-7
train "${long[@]}" "${evolution[@]}" --out es
near "$(column es avg) / $length" 0.1 1e-7
[[ $program != *-emulated ]] || exit 0
score es --episodes 1 env_kwargs.reward=1 env_kwargs.length=2e7
holds '.mean_return == 2e7'

shows 'with no time limit, a scored episode is cut, and that is said once'
endless=("${steady[@]}" env_kwargs.length=0)
train "${endless[@]}" "${ppo[@]}" n_timesteps=128 eval_freq=64 --out ppo
holds '.cut_episodes >= 2'
equal "$(grep -c max_episode_steps "$err") $(column ppo eval/mean_reward | sort -u)" '1 1000000'
score ppo
holds '.cut_episodes == 1 and .lengths == [1000000]'
has "$err" max_episode_steps
train "${endless[@]}" "${evolution[@]}" --out es
holds '.cut_episodes == 2'
has "$err" max_episode_steps
cat >sweep.yml <<YAML
search: {gamma: [0.9, 0.99]}
sweep: {stages: 1}
YAML
exits 0 hotloop sweep sweep.yml "env=${endless[0]}" "${endless[@]:1}" "${ppo[@]}" n_timesteps=64 --out sweep
equal "$(grep -c max_episode_steps "$err")" 1
