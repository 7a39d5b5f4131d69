#!/usr/bin/env bash
# No result depends on --threads.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

# Large enough for every stage to be shared among threads.
wide=(Pendulum-v1 n_envs=512 n_steps=16 n_minibatches=2 n_epochs=2 n_timesteps=16384
    normalize=true use_sde=true env_kwargs.max_episode_steps=10 eval_freq=8192 n_eval_episodes=300)
for path in path=fused path=general; do
    shows "$path"
    for threads in 1 2 5; do train "${wide[@]}" $path --threads $threads --out $threads; done
    same_runs 1 2
    same_runs 1 5
done
