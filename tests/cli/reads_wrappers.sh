#!/usr/bin/env bash
# RL Zoo's keys for Atari, and the settings of CnnPolicy.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

shows 'an entry for all games'
cat >zoo.yml <<'YAML'
atari:
  policy: CnnPolicy
  frame_stack: 4
  env_wrapper:
    - stable_baselines3.common.atari_wrappers.AtariWrapper
  n_envs: 3
default:
  n_envs: 5
YAML
steps=.config.env_kwargs.preprocess
train zoo.yml env=atari "${catch[@]}" --dry-run
holds ".config.n_envs == 3 and $steps == {action_repeat_probability: 0, noop_max: 30, frame_skip: 4,
    max_pool: true, stickprob: 0, terminal_on_life_loss: true, fire_on_reset: true, grayscale: true,
    screen_size: 84, screen_height: null, clip_reward: true, frame_stack: 4}"
jq .config "$out" >saved.json
refused 'Pong' train zoo.yml env=ALE/Pong-v5 "${catch[0]}" --dry-run

echo 'what is typed comes before what a file says'
train zoo.yml env=atari "${catch[@]}" env_kwargs.preprocess.frame_stack=2 --dry-run
holds "$steps | .frame_stack == 2 and .frame_skip == 4"
train saved.json frame_stack=3 --dry-run
holds "$steps | .frame_stack == 3 and .frame_skip == 4"
train saved.json 'env_wrapper=[{AtariWrapper: {clip_reward: false, screen_size: 64}}]' --dry-run
holds "$steps | .frame_stack == 4 and .screen_size == 64 and .clip_reward == false"
train zoo.yml env=atari "${catch[@]}" frame_stack=null --dry-run
holds "$steps.frame_stack == 1"

shows 'wrappers do only what they name'
train ppo-pong env=atari "${catch[@]}" --dry-run
holds "$steps | .stickprob == 0.25 and .frame_skip == 4 and .screen_size == 84 and .noop_max == 0 and
    ([.max_pool, .terminal_on_life_loss, .fire_on_reset] | any | not)"
train env=heist frame_stack=2 'env_wrapper={WarpFrame: {width: 32, height: 16}}' n_steps=8 --dry-run
holds '.parameters == 2 * (32 * 16 * 2 * 64 + 64 + 65 * 64) + 65 * 16'
train env=heist n_steps=8 --dry-run
holds '.config.env_kwargs | has("preprocess") | not'

shows 'the networks'
train ppo-heist --dry-run
holds '.parameters == 626256 and .config.policy_kwargs.net_arch == {pi: [], vf: []}'
train env=heist policy=cnnpolicy n_steps=8 --dry-run \
    'policy_kwargs=dict(features_extractor_kwargs=dict(features_dim=10), net_arch=[7], share_features_extractor=False)'
holds '.parameters == 2 * (6176 + 32832 + 36928 + 1025 * 10 + 11 * 7) + 8 * 16'

shows 'a policy that does not fit is told by what differs'
recurrent=(env=snow env_kwargs.height=36 env_kwargs.width=36 policy=CnnLstmPolicy n_steps=2 batch_size=2
    n_epochs=1 n_timesteps=2 policy_kwargs.features_extractor_kwargs.features_dim=4)
train "${recurrent[@]}" policy_kwargs.lstm_hidden_size=3 --out small
refused 'its network is {"lstm_hidden_size": 3}, not {"lstm_hidden_size": 4};' \
    train "${recurrent[@]}" policy_kwargs.lstm_hidden_size=4 --init small

shows 'what cannot be done is refused by name'
refused 'minigrid.wrappers.FlatObsWrapper' train env=heist env_wrapper=minigrid.wrappers.FlatObsWrapper
refused "no argument 'skipp'" train env=heist 'env_wrapper={MaxAndSkipEnv: {skipp: 2}}'
refused 'cannot follow' train env=heist 'env_wrapper=[ClipRewardEnv, MaxAndSkipEnv]'
refused 'observes floats' train CartPole-v1 env_wrapper=AtariWrapper
refused 'observes floats' train CartPole-v1 env_kwargs.preprocess.frame_skip=2
refused 'use policy=MlpPolicy' train CartPole-v1 policy=CnnPolicy
refused 'normalize.norm_obs=false' train env=heist policy=CnnPolicy normalize=true
refused 'the convolutions on heist' train env=heist policy=CnnPolicy env_kwargs.screen_size=16
refused 'env_kwargs.preprocess.frame_skip' train env=heist frame_skip=4
refused 'NatureCNN' train env=heist policy_kwargs.features_extractor_class=MyCNN
