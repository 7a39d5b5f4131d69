#!/usr/bin/env bash
# Every command on a cartridge of our own, from its pixels and from its RAM.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/ranks.sh
source "$here/ranks.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

small=(env=atari "${catch[@]}" policy=CnnPolicy env_kwargs.preprocess.screen_size=36
    env_kwargs.preprocess.noop_max=3 env_kwargs.repeat_action_probability=0.25
    policy_kwargs.features_extractor_kwargs.features_dim=32 n_envs=2 n_steps=8 batch_size=8
    n_epochs=1 n_timesteps=96)

shows 'a trace has the RAM and the lives, and warns of a cartridge without rules'
seq 0 17 >actions
exits 0 hotloop trace atari "rom=$cartridges/catch.bin" preprocess=false --actions actions --frames f.npy
has "$err" 'warning: the ROM'
equal "$(wc -l <"$out")" 19
holds '(.info.ram | test("^0003[0-9a-f]{252}$")) and .info.lives == 0'
head -c 128 f.npy | grep -qaF '(19,210,160,3,)'
refused 'is unknown' train env=atari "env_kwargs.rom=$cartridges/catch.bin"

shows 'a trace goes on after a lost life, and ends with the game'
printf '0\n%.0s' {1..200} >actions
exits 0 hotloop trace atari "${catch[@]}" --actions actions
equal "$(jq -sc 'map(select(.terminated).info.lives)' "$out")" '[2,1,0]'

shows 'a run that is split equals a whole one, and keeps its cartridge'
train "${small[@]}" --out whole
cp "$cartridges/catch.bin" mine.a26
train "${small[@]}" env_kwargs.rom=mine.a26 stop_after=48 --out split
rm mine.a26
train --resume split env_kwargs.consoles_per_warp=2
same_runs whole split
cmp split/environment/rom.bin "$cartridges/catch.bin"
refused 'env_kwargs.rom is' train --resume split "env_kwargs.rom=$cartridges/jam.bin"

shows 'the policy has the names of Stable-Baselines3, and is scored with drawn actions'
train "${small[@]}" n_timesteps=16 --out run
header run/policy.safetensors >header.json
holds '.["features_extractor.cnn.0.weight"].shape == [32, 4, 8, 8] and
    .["vf_features_extractor.linear.0.weight"].shape == [32, 64] and
    (.__metadata__.wrappers | fromjson | .frame_skip == 4)' header.json
score run --episodes 2
holds '.deterministic == false and (.lengths | min) > 100'
exits 0 hotloop play run --gif catch.gif --deterministic --json
holds '.deterministic and .frames > 20'
train "${small[@]}" n_timesteps=16 learning_rate=0 --init run --seed 1 --out tuned
equal "$(tensor tuned/policy.safetensors features_extractor.cnn.2.weight)" \
    "$(tensor run/policy.safetensors features_extractor.cnn.2.weight)"

shows 'two ranks resume exactly'
train_on 2 "${small[@]}" n_timesteps=64 --out whole
train_on 2 "${small[@]}" n_timesteps=64 stop_after=32 --out split
train_on 2 --resume split
same_runs whole split

evolution=(algo=es env=atari "${catch[@]}" env_kwargs.preprocess.noop_max=3 number_generations=2
    episode_runner.max_steps_per_run=12 'optimizer={type: OPENAI_ES, population_size: 4}')
for eyes in env_kwargs.obs_type=ram brain.type=CNN_CTRNN; do
    shows "an evolution with $eyes counts the agent's steps, on any number of ranks"
    train "${evolution[@]}" "$eyes" --out 1
    holds '.steps == 2 * 4 * (12 + 1)'
    train_on 2 "${evolution[@]}" "$eyes" --out 2
    same_runs 1 2
done
