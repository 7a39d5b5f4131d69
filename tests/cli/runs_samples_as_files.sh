#!/usr/bin/env bash
# NVRTC compiles the samples' files, which then train as their built-in copies do.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

export CC=$here/quick-cc
small=(n_envs=40 n_steps=4 n_minibatches=1 n_epochs=1 n_timesteps=320 env_kwargs.max_episode_steps=3)
capabilities=(90)
# A build may leave out the older GPU, and a real one is what it is.
if [[ $program == *-emulated ]] &&
    HOTLOOP_EMULATOR_CAPABILITY=80 hotloop train CartPole-v1 --dry-run &>/dev/null; then
    capabilities+=(80)
fi

for name in breakout quadrotor; do
    for capability in "${capabilities[@]}"; do
        shows "$name on sm_$capability"
        export HOTLOOP_EMULATOR_CAPABILITY=$capability
        "$program" new-env mine.c --from $name
        train mine.c "${small[@]}" --out file
        holds '.path == "fused" and .steps == 320'
        train env=$name "${small[@]}" --out built
        equal "$(untimed file)" "$(untimed built)"
    done
done

[[ $program == *-emulated ]] || exit 0
echo 'NVRTC is needed only for what is not in the cache'
HOTLOOP_EMULATOR_NVRTC=0 train mine.c "${small[@]}"
HOTLOOP_EMULATOR_NVRTC=0 refused 'NVRTC, from the CUDA toolkit or PyTorch, is missing' \
    train mine.c "${small[@]}" 'policy_kwargs.net_arch=[128, 128]' --out run
[[ ! -e run ]]
