#!/usr/bin/env bash
# What --continue, --resume and --init accept, and the keys that stop a run.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

shows '--continue starts, resumes, and then leaves a finished run alone'
train "${tiny[@]}" --out whole
for steps in 128 320; do
    train "${tiny[@]}" stop_after=100 --out run --continue
    holds ".steps == $steps"
done
same_runs whole run
before=$(contents run)
train "${tiny[@]}" --out run --continue
holds '.state == "finished" and .steps == 320'
train --resume run
equal "$(contents run)" "$before"
rm run/checkpoint.safetensors
before=$(contents run)
train "${tiny[@]}" --out run --continue
holds '.state == "finished" and .steps == 320'
equal "$(contents run)" "$before"

shows 'a change is refused by name, and costs nothing'
train "${tiny[@]}" stop_after=128 --out run
before=$(contents run)
refused 'n_timesteps is 640, but was 320' train "${tiny[@]}" n_timesteps=640 --out run --continue
refused 'seed is 1, but was 0' train "${tiny[@]}" --seed 1 --out run --continue
refused 'gamma is 0.5, but was 0.99' train --resume run gamma=0.5
refused 'env_kwargs.length is 6, but was 5' train --resume run env_kwargs.length=6
refused 'n_envs is 8, but was 4' train --resume run n_envs=8
refused 'has trained for 128 steps already' train --resume run stop_after=64
refused 'there is no such folder' train --resume nowhere
refused 'it has no config.json' train --resume .
equal "$(contents run)" "$before"
train --resume run n_minibatches=2 n_timesteps=480 eval_freq=64 n_eval_episodes=2 \
    checkpoint_seconds=0.5 max_seconds=1e6 target_return=1e6
holds '.steps == 480'
equal "$(paste <(column run steps) <(column run eval/mean_ep_length) | grep -P '\t5$' | cut -f 1 |
    xargs)" '192 256 320 384 448 480'

shows 'max_seconds pauses'
train "${tiny[@]}" max_seconds=0 --out run
holds '.state == "stopped" and .steps == 32'
train --resume run max_seconds=null
holds '.state == "finished"'

# Every episode returns 5. Four end in the first rollout, and twelve by the end of the second.
shows 'target_return finishes a run once a full window or an evaluation meets it'
steady=("${tiny[@]}" env_kwargs.counter=true)
train "${steady[@]}" target_return=5 stats_window_size=12 --out run
holds '.state == "finished" and .steps == 64'
exits 0 hotloop train --resume run n_timesteps=640
has "$out" 'already finished: 64 steps'
has "$out" 'target_return is met'
train --resume run target_return=5.5
holds '.steps == 320'
train "${steady[@]}" target_return=5 eval_freq=96 --out evaluated
holds '.state == "finished" and .steps == 96'

shows "--init takes another run's weights and normaliser, and starts the rest anew"
shifted=("${tiny[@]}" normalize=true env_kwargs.offset=100)
train "${shifted[@]}" --out source
train "${shifted[@]}" env_kwargs.offset=0 learning_rate=0 n_timesteps=32 --init source --seed 1 \
    --out run
holds '.steps == 32'
for name in action_net.weight mlp_extractor.value_net.0.bias; do
    equal "$(tensor run/policy.safetensors $name)" "$(tensor source/policy.safetensors $name)"
done
near "$(tensor run/policy.safetensors obs_rms.mean | cut -d ' ' -f 1)" '100 * 352 / 384' 0.2
equal "$(tensor run/checkpoint.safetensors adam.count)" 4
refused 'set normalize=true' train "${tiny[@]}" --init source --out other
refused 'its network is' train "${shifted[@]}" 'policy_kwargs.net_arch=[9]' \
    --init source --out other
refused 'its action_space is' train "${shifted[@]}" env_kwargs.choices=4 --init source --out other
refused 'cannot read nowhere' train "${shifted[@]}" --init nowhere --out other
[[ ! -e other ]]
train "${shifted[@]}" --init source/policy.safetensors stop_after=32 --out tuned
rm -r source
train --resume tuned
