#!/usr/bin/env bash
# Under default settings, each algorithm meets the environment as it was written.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

export CC=$here/quick-cc
corners=$here/../environments/files/corners.c
evolution=(algo=es 'optimizer={type: OPENAI_ES, population_size: 8, sigma: 1, learning_rate: 1}')
network='brain={type: FeedForward, hidden_layers: [4, 4]}'

shows "a brain's outputs span the actions' bounds"
for way in "$network" brain.number_neurons=3 path=general; do
    rm -rf run
    train "$corners" env_kwargs.game=order "${evolution[@]}" "$way" number_generations=12 --out run
    score run
    holds '.mean_return > 70 and .mean_return <= 80'
done
train "$corners" env_kwargs.game=order "${evolution[@]}" number_generations=2 scale_actions=false --out clipped
score clipped
holds '.mean_return == 20'
echo 'and a policy keeps its way in a run that starts from it'
train "$corners" env_kwargs.game=order "${evolution[@]}" number_generations=1 --init clipped --out next
holds '.scale_actions == false' next/config.json
refused 'scale_actions=false' train "$corners" env_kwargs.game=order "${evolution[@]}" \
    scale_actions=true --init clipped --out other

shows 'an infinite observation is not hidden by a saturated neuron'
for way in "$network" brain.number_neurons=3 path=general; do
    rm -rf run
    exits 1 hotloop train env=probe env_kwargs.bad_observation_at=2 "${evolution[@]}" "$way" \
        number_generations=2 --out run
    has "$err" NaN
done

shows "IMPALA clips rewards only where that is the custom"
impala=(algo=impala num_actors=16 unroll_length=4 batch_size=8 core_size=8 learning_rate=0.01)
gamble=("$corners" env_kwargs.game=gamble "${impala[@]}" total_environment_frames=3200)
train "${gamble[@]}" --out plain
holds '.reward_clipping == "none"' plain/config.json
holds '.mean_return > 15'
train "${gamble[@]}" reward_clipping=abs_one --out clipped
holds '.mean_return < 10'
for env in "Atari ${catch[*]}" seekavoid_arena_01; do
    # shellcheck disable=SC2086 # the settings are words
    train $env "${impala[@]}" --dry-run
    holds '.config.reward_clipping == "abs_one"'
done

shows 'the first rollout is normalised'
# Unscaled, these inputs would saturate the first layer, and the first update would be another.
for offset in 0 20; do
    train "${tiny[@]}" n_timesteps=32 learning_rate=0.001 normalize=true env_kwargs.offset=$offset --out $offset
done
near "$(column 20 train/value_loss)" "$(column 0 train/value_loss)" 1e-2
near "$(column 20 train/explained_variance)" "$(column 0 train/explained_variance)" 1e-2

shows '--init does not magnify an input that was constant'
train "${tiny[@]}" env_kwargs.length=1 env_kwargs.counter=true normalize=true --out constant
train "${tiny[@]}" env_kwargs.counter=true normalize=true --init constant n_timesteps=64 --out varied
# The first input now counts from 0 to 4.
near "$(tensor varied/policy.safetensors obs_rms.var | cut -d ' ' -f 1)" 2 0.5

shows 'bytes that are no image keep their values'
memory=(Atari "${catch[@]}" env_kwargs.obs_type=ram n_envs=2 n_steps=4 batch_size=8 n_epochs=1
    n_timesteps=8 n_eval_episodes=1 env_kwargs.max_episode_steps=8 'policy_kwargs.net_arch=[8]')
divisor() { header "$1/policy.safetensors" | jq '.__metadata__.preprocessing | fromjson | .divide_by'; }
train "${memory[@]}" --out raw
train "${memory[@]}" scale_bytes=true --out scaled
train "${memory[@]}" --init scaled --out next
equal "$(divisor raw) $(divisor scaled) $(divisor next)" '1 255 255'
[[ $(column raw train/value_loss) != "$(column scaled train/value_loss)" ]]
