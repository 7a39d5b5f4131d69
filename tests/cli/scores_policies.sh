#!/usr/bin/env bash
# eval and play.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

shows 'short episodes are not favoured'
train "${tiny[@]}" env_kwargs.counter=true env_kwargs.length=1 env_kwargs.odd_length=9 --out run
score run --episodes 4
holds '.episodes == 4 and .mean_return == 5 and .std_return == 4 and
    .returns == [1, 9, 1, 9] and .lengths == [1, 9, 1, 9]'
score run env_kwargs.max_episode_steps=3 --episodes 2
holds '.lengths == [1, 3]'
refused '--episodes must be' eval run --episodes 0
refused 'only one of' eval run --deterministic --stochastic

shows 'an episode depends on the seed and on its number alone'
train "${tiny[@]}" env_kwargs.actions=continuous --out run
before=$(contents run)
score run --episodes 6
returns=$(jq -c .returns "$out")
score run --episodes 3 --deterministic --seed 0
holds ".returns == ${returns}[:3]"
score run --episodes 6 --seed 1
holds ".returns != $returns"
score run --episodes 6 --stochastic
holds ".returns != $returns and .deterministic == false"
equal "$(contents run)" "$before"

echo 'play records the episodes that eval scores'
exits 0 hotloop play run --gif 'a film.gif' --episodes 2 --json
holds ".returns == ${returns}[:2] and .frames == 12"
equal "$(head -c 6 'a film.gif')" GIF89a
equal "$(od -An -j 6 -N 4 -t u2 'a film.gif' | xargs)" '16 16'
refused 'nowhere/film.gif' play run --gif nowhere/film.gif

# The probe shows 14 + c and pays 1 - |action - c|. With mean 10 and variance 4 the network sees
# x = 2 + c / 2, so the action 2x - 4 earns 1 a step for as long as those statistics hold.
shows 'saved statistics are used, and stay frozen'
train "${tiny[@]}" 'env_kwargs={actions: continuous, inputs: 1, offset: 14}' normalize=true \
    'policy_kwargs={net_arch: [1, 1], activation_fn: ReLU}' --out run
while read -r name bits _; do set_first run/policy.safetensors "$name" "$bits"; done <<'TENSORS'
obs_rms.mean 0x4024000000000000 10
obs_rms.var 0x4010000000000000 4
mlp_extractor.policy_net.0.weight 0x3f800000 1
mlp_extractor.policy_net.0.bias 0
mlp_extractor.policy_net.2.weight 0x3f800000 1
mlp_extractor.policy_net.2.bias 0
action_net.weight 0x40000000 2
action_net.bias 0xc0800000 -4
TENSORS
for length in 1 1000; do
    score run env_kwargs.length=$length --episodes 1 precision=fp32
    near "$(jq .mean_return "$out") / $length" 1 1e-5
    score run env_kwargs.length=$length --episodes 1
    near "$(jq .mean_return "$out") / $length" 1 0.02
done

shows 'periodic evaluation keeps the best policy, and leaves training as it was'
wild=("${tiny[@]}" env_kwargs.actions=continuous normalize=true learning_rate=0.1)
train "${wild[@]}" --out plain
train "${wild[@]}" eval_freq=32 n_eval_episodes=4 --out run
cmp plain/policy.safetensors run/policy.safetensors
for name in adam.means adam.squares normaliser.returns; do
    equal "$(tensor plain/checkpoint.safetensors $name)" \
        "$(tensor run/checkpoint.safetensors $name)"
done
steps=$(paste <(column run eval/mean_reward) <(column run steps) | sort -g -k 1,1 -k 2,2 | tail -n 1 | cut -f 2)
train "${wild[@]}" stop_after="$steps" --out best
cmp best/policy.safetensors run/best.safetensors

shows 'a mapping adds to the saved one, and the differences are told'
train "${tiny[@]}" env_kwargs.counter=true --out run
score run 'env_kwargs={length: 3}'
holds '.returns | all(. == 3)'
equal "$(<"$err")" 'env_kwargs.length is 3, and was 5 in the run'

shows 'the episodes that chose the best policy are not those that score it'
train "${tiny[@]}" env_kwargs.actions=continuous n_timesteps=32 learning_rate=0 eval_freq=32 --out run
score run --policy best
holds "(.mean_return - $(column run eval/mean_reward) | fabs) > 1e-3"
