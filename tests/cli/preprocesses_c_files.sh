#!/usr/bin/env bash
# A C file with images and lives, under the wrappers and a CnnPolicy.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

export CC=$here/quick-cc
game=$here/../environments/files/lives.c
cnn=("$game" policy=CnnPolicy policy_kwargs.features_extractor_kwargs.features_dim=8 n_envs=2 n_epochs=1)
steps='frame_skip: 2, max_pool: true, grayscale: true, screen_size: 36, clip_reward: true, frame_stack: 2'

shows 'a lost life costs a step of rest, and the game goes on'
printf '0\n%.0s' {1..20} >actions
exits 0 hotloop trace "$game" "preprocess={$steps, terminal_on_life_loss: true}" --actions actions
equal "$(jq -r 'if .terminated then "X" else .reward end' "$out" | xargs)" \
    '0 1 1 1 X 1 1 X 1 1 X'

# A new network values black at exactly 0, so its loss is the mean square of the returns.
shows "the learner's returns are clipped and end with a life, while logs have whole games"
blind=("${cnn[@]}" env_kwargs.dark=true gamma=1 gae_lambda=1 learning_rate=0)
train "${blind[@]}" "env_kwargs.preprocess={$steps, terminal_on_life_loss: true}" \
    n_steps=10 batch_size=20 n_timesteps=20 --out lives
near "$(column lives train/value_loss)" '(16 + 3 * (9 + 4 + 1)) / 10' 0.02 # a GPU sums in bf16
train "${blind[@]}" "env_kwargs.preprocess={$steps}" n_steps=12 batch_size=24 n_timesteps=24 --out games
near "$(column games train/value_loss)" '([range(1; 13) | . * .] | add) / 12' 0.2
for run in lives games; do
    equal "$(column $run mean_return) $(column $run rollout/ep_len_mean)" '120 24'
done

shows 'under AtariWrapper a split run equals a whole one, and is scored by whole games'
wrapped=("${cnn[@]}" 'env_wrapper=[{AtariWrapper: {noop_max: 3, frame_skip: 2, screen_size: 36}}]'
    frame_stack=2 n_steps=3 batch_size=6 n_timesteps=24)
train "${wrapped[@]}" --out whole
holds '.env_kwargs.preprocess | .terminal_on_life_loss and .clip_reward' whole/config.json
train "${wrapped[@]}" stop_after=12 --out split
train --resume split
same_runs whole split
score whole --episodes 2
holds '.returns == [120, 120] and .lengths == [24, 24]'
