#!/usr/bin/env bash
# An environment from a C file, through every command and every way of playing it.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

rollouts=(n_envs=4 n_steps=8 batch_size=16 n_epochs=1 n_timesteps=128 'policy_kwargs.net_arch=[8, 8]')
evolution=(algo=es number_generations=2 'optimizer={type: OPENAI_ES, population_size: 6, rank: 1}'
    episode_runner.number_fitness_runs=2)
network='brain={type: FeedForward, hidden_layers: [8, 8]}'

# Usage: table FILE. Writes rows 0 1, 0 2, 0 4, 0 8 as bytes, in Fortran's order.
table() {
    printf '\x93NUMPY\x01\x00\x46\x00%-69s\n\0\0\0\0\x01\x02\x04\x08' \
        "{'descr': '|u1', 'fortran_order': True, 'shape': (4, 2), }" >"$1"
}

shows "a built-in environment's source trains to the same policy"
cp "$here/../../sim/envs/classic/cartpole.c" .
train cartpole.c "${rollouts[@]}" --out file
holds '.env == "cartpole.c" and .path == "fused"'
train CartPole-v1 "${rollouts[@]}" --out built
for name in action_net.weight mlp_extractor.value_net.0.weight; do
    equal "$(tensor file/policy.safetensors $name)" "$(tensor built/policy.safetensors $name)"
done
equal "$(untimed file)" "$(untimed built)"
exits 0 hotloop play file --gif file.gif
exits 0 hotloop play built --gif built.gif
cmp file.gif built.gif

# That held the optimised code against the build's own. The rest needs no optimiser.
export CC=$here/quick-cc

shows 'a configuration names a source and a table beside it'
mine="it's \$(my) \"env\""
cp -r "$here/../environments/files" "$mine"
table "$mine/pay.npy"
printf 'env: ordinary.c\nenv_kwargs: {pay: pay.npy}\n' >"$mine/config.yml"
given=("$mine/config.yml" "${rollouts[@]}")
train "${given[@]}" --out whole
echo 'statistics are means over the episodes that end, and leave out those that give none'
# In eight steps, two instances end twice at age 4, and two end four times at age 2.
# The first row has only the first episode of each.
near "$(column whole env/age | tail -n 1)" 8/3 1e-6
equal "$(column whole env/age | sed -n 1p)" 3
equal "$(column whole env/odd_only | sort -u)" -2.25
near "$(column whole env/third | sort -u)" 1/3 1e-6
near "$(column whole mean_return | tail -n 1)" '(15 + 3) / 2' 1e-6
train "${given[@]}" path=general --out general
equal "$(column general env/age)" "$(column whole env/age)"
for setting in "$network" brain.number_neurons=3 path=general; do
    rm -rf evolved
    # The cut comes after the third step.
    train "$mine/config.yml" "${evolution[@]}" "$setting" episode_runner.max_steps_per_run=2 --out evolved
    equal "$(column evolved env/age | xargs) $(column evolved avg | xargs)" '2.5 2.5 5 5'
done
printf '1\n0\n1\n' | exits 0 hotloop trace "$mine/ordinary.c" "pay=$mine/pay.npy" --actions -
equal "$(jq .reward "$out" | tail -n 3 | xargs)" '1 2 4'
refused "defines no 'draw'" play whole --gif no.gif

if [[ $device == cpu && -n ${HOTLOOP_MPIRUN:-} || $program == *-emulated ]]; then
    echo 'and cover every rank'
    # shellcheck source=tests/cli/ranks.sh
    source "$here/ranks.sh"
    train_on 4 "${given[@]}" --out spread
    equal "$(column spread env/age) $(column spread env/odd_only)" \
        "$(column whole env/age) $(column whole env/odd_only)"
fi

echo 'the run keeps its own copies, so it goes on after the originals change, and after it moves'
train "${given[@]}" stop_after=64 --out split
train "${given[@]}" stop_after=96 --out split --continue
printf '\x09' | dd of="$mine/pay.npy" bs=1 seek=87 conv=notrunc status=none
refused 'env_kwargs.pay is "4 x 2 numbers' train "${given[@]}" --out split --continue
rm -r "$mine"
mkdir far && mv split far
train --resume far/split
same_runs whole far/split
score far/split
train far/split/config.json --out again
same_runs whole again
[[ $device == cpu ]] || exit 0

echo 'but not after its own copy changes'
echo '// edited' >>again/environment/ordinary.c
refused 'was saved with other settings: env is "ordinary.c with checksum' train --resume again n_timesteps=1000 --trust

shows "a run never writes over a user's file"
mkdir environment
cp "$here/../../sim/envs/classic/cartpole.c" environment
refused 'environment/cartpole.c is in the way' train environment/cartpole.c --out .
cmp environment/cartpole.c "$here/../../sim/envs/classic/cartpole.c"
