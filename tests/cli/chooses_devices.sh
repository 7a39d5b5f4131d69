#!/usr/bin/env bash
# With a GPU at hand, `auto` takes the device that suits the run, and says why.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

few=(env=CartPole-v1 n_steps=16 n_epochs=1 'policy_kwargs.net_arch=[8]' n_timesteps=32)

shows 'One environment and a small network train on the CPU, exactly as with --device cpu.'
train "${few[@]}" stop_after=16 --device auto --out auto
holds '.device == "cpu"'
has "$err" 'with 1 environment, a step is estimated at'
has "$err" '--tune tries more'
train --resume auto --device auto stop_after=null
holds '.device == "cpu" and .steps == 32'
train "${few[@]}" --device cpu --out cpu
cmp auto/policy.safetensors cpu/policy.safetensors
no_match -e --tune "$err"

shows 'A GPU that is asked for is taken.'
train "${few[@]}" --out run
holds '.device == "cuda:0"'
has "$err" '--tune tries more'

shows 'Many environments, a large network, images and other algorithms take the GPU.'
for settings in n_envs=4096 'policy_kwargs.net_arch=[1024,1024]' precision=bf16; do
    train "${few[@]}" "$settings" --device auto --dry-run
    holds '.device == "cuda:0"'
    has "$err" 'the first CUDA GPU'
done
for sample in cartpole-cma-es seekavoid; do
    train "$sample" --device auto --dry-run
    holds '.device == "cuda:0"'
done
