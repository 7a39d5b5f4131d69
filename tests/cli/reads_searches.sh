#!/usr/bin/env bash
# The ranges of a sweep, as people write them.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/studies.sh
source "$here/studies.sh"

short=("${tiny[@]}" n_timesteps=64 n_eval_episodes=1)

shows 'spellings of one space'
cat >a.yml <<'END'
search:
  gamma: {linear: [0.5, 1]}
  n_epochs: {integer: [1, 3]}
  policy_kwargs.net_arch: {choice: [[4], [8, 8]]}
END
cat >b.yml <<'END'
search:
  n_epochs: {INT: [1.0, 3]}
  gamma:
    Uniform: [5e-1, 1.0]
  ent_coef: null
  policy_kwargs:
    net_arch: [[4], [8, 8]]
END
for name in a b; do sweep $name.yml "${short[@]}" --trials 6 --out $name; done
same_studies a b
has a/trials.csv '"[8, 8]"'
sweep a.yml "${short[@]}" --trials 6 --seed 1 --out other
[[ $(trials a gamma) != "$(trials other gamma)" ]]
refused 'hotloop sweep' train a.yml "${short[@]}"

shows "a design space of NeuroEvolution-CTRNN's"
cat >design.json <<'END'
{"environment": "CartPole-v0", "random_seed": -1, "number_generations": 1,
 "optimizer": [{"type": "CMA_ES", "population_size": [4, 6], "sigma": 1.0},
               {"type": "MU_ES", "mu": 2, "lambda_": [3, 5], "extra_from_hof": 0}],
 "brain": {"type": "FeedForward_NumPy", "hidden_layers": [[2], [3, 2]], "use_bias": [true, false]},
 "novelty": [],
 "episode_runner": {"number_fitness_runs": 1, "max_steps_per_run": 5}}
END
sweep design.json sweep.sampler=random sweep.pruner=none --trials 16 --out study
holds '.complete == 16 and .exhausted'
jq -s 'map([.optimizer.type, .optimizer.population_size // .optimizer.lambda_]) | unique' \
    study/trials/*/config.json >seen.json
holds '. == [["CMA_ES", 4], ["CMA_ES", 6], ["MU_ES", 3], ["MU_ES", 5]]' seen.json
train study/best.json
refused 'hotloop sweep' train design.json

shows 'settings that do not go together fail their trial, and text stays text'
sweep "${short[@]}" 'search.policy=[MlpPolicy, "=1+\"2\""]' sweep.sampler=random --trials 10 --out study
holds '.failed > 0 and .complete > 0'
has study/trials.csv ",failed,,\"'=1+\"\"2\"\"\","
exits 1 hotloop sweep "${short[@]}" 'search.learning_rate=[3e38]' --trials 2 --out wild
has "$err" 'every trial failed'

shows 'a bad space is refused before anything is written'
while IFS='|' read -r message setting; do
    refused "$message" sweep "${short[@]}" "$setting" --out study
done <<'END'
search must map settings to ranges|verbose=0
did you mean 'learning_rate'|search.learning_rat=[1, 2]
give the lowest first|search.gamma={linear: [1, 0]}
must start above 0|search.gamma={log: [0, 1]}
needs [lowest, highest]|search.gamma={log: [0.5]}
whole numbers|search.n_epochs={integer: [1, 2.5]}
a list of choices|search.gamma={choice: []}
must be a range such as|search.gamma=0.9
search.gamma: gamma must be|search.gamma={linear: [0.5, 1.01]}
each end of search.gamma|search.gamma={linear: [low, 1]}
sweep.sampler|sweep.sampler=grid
END
refused '--trials' sweep sweep-cartpole --trials 100001 --out study
[[ ! -e study ]]
train "${short[@]}" --out run
refused 'choose another --out' sweep sweep-cartpole --out run
train "${short[@]}" --seed 3 --seeds 2 --out seeds
refused 'train --seeds' sweep sweep-cartpole --out seeds
refused 'train --seeds' sweep sweep-cartpole --out seeds --continue
equal "$(echo seeds/*)" 'seeds/seed-3 seeds/seed-4'

shows 'a sweep file of Weights & Biases is called that'
printf '%s\n' 'method: grid' 'parameters:' '  gamma: {min: 0.9, max: 1.0}' >grid.yaml
refused 'Weights & Biases' sweep grid.yaml
refused 'search: {learning_rate' sweep grid.yaml env=CartPole-v1

shows 'control characters reach the terminal as text'
echo '{"search": {"policy": ["MlpPolicy", "\u001b[2J"], "\u001b[1m": [1]}}' >loud.json
refused '\x1b[1m' sweep loud.json "${short[@]}"
only_text
exits 1 hotloop sweep "${short[@]}" 'search.learning_rate=[3e38]' --out wild
sed -i 's/"error": "/&\\u001b]0;title\\u0007/' wild/journal.jsonl
exits 1 hotloop sweep "${short[@]}" 'search.learning_rate=[3e38]' --out wild --continue
has "$err" '\x1b]0;title\x07'
only_text
