#!/usr/bin/env bash
# train --seeds: each run is the one that it would be alone.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/ranks.sh
source "$here/ranks.sh"

# Usage: equal_alone SHARED_WITH SETTING...
equal_alone() {
    shows "together equals alone: ${*:2}"
    train "${@:2}" --seed 4 --seeds 3 --out all
    holds "(.runs | map(.seed) == [4, 5, 6] and all(.shared_with == $1)) and .state == \"finished\""
    cp "$out" all.json
    for seed in 4 6; do
        train "${@:2}" --seed $seed --out $seed
        same_runs $seed all/seed-$seed
    done
    differ 4/policy.safetensors 6/policy.safetensors
}

short=("${tiny[@]}" n_timesteps=96)
equal_alone 0 "${short[@]}" path=general
equal_alone 0 algo=impala env=probe core_size=8 unroll_length=4 num_actors=2 total_environment_frames=32
equal_alone 0 cartpole-mu-es number_generations=2 optimizer.mu=2 optimizer.lambda_=3 \
    episode_runner.max_steps_per_run=12
equal_alone 2 CartPole-v1 n_envs=40 n_steps=8 batch_size=320 n_epochs=2 n_timesteps=640 normalize=true
equal_alone 2 "${short[@]}" env_kwargs.actions=continuous eval_freq=64 target_kl=1e-4
equal_alone 2 "${short[@]}"
# shellcheck disable=SC2016 # jq's variables
holds '(.runs | map(.mean_return)) as $r | ($r | add / 3) as $mean | .steps == 3 * 96 and
    (.mean_return - $mean | fabs) < 1e-6 and
    (.std_return - ($r | map(pow(. - $mean; 2)) | add / 3 | sqrt) | fabs) < 1e-6' all.json

echo 'ranks take whole seeds'
train_on 2 "${short[@]}" --seed 4 --seeds 3 --out spread
for seed in 4 5 6; do same_runs all/seed-$seed spread/seed-$seed; done

echo 'a pause, and more seeds'
train "${short[@]}" stop_after=32 --seed 4 --seeds 2 --out split
holds '.state == "stopped" and .steps == 64'
refused 'already holds' train "${short[@]}" --seed 3 --seeds 2 --out split
[[ ! -e split/seed-3 ]]
train "${short[@]}" --seed 4 --seeds 3 --out split --continue --threads 2
for seed in 4 5 6; do same_runs all/seed-$seed split/seed-$seed; done
score split/seed-5

echo 'what cannot be done is refused'
refused 'a single run' train "${short[@]}" --seeds 2 --out 4
refused '--dry-run' train "${short[@]}" --seeds 2 --dry-run
refused '--seeds' train "${short[@]}" --seeds 0
exits 1 hotloop train "${short[@]}" env_kwargs.bad_reward_at=6 --seeds 2 --out nan --json
has "$err" 'seed 0: NaN or infinity in the reward'
holds '.state == "failed"'
