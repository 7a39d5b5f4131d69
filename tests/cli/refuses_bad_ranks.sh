#!/usr/bin/env bash
# Ranks that cannot work together are refused at the start, once, and nothing is written.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/ranks.sh
source "$here/ranks.sh"

# Usage: stopped TEXT COMMAND...
stopped() {
    exits 2 "${@:2}"
    has "$err" "$1"
    equal "$(grep -c 'hotloop: ' "$err")" 1
    [[ ! -e run && ! -e runs ]]
}

shows 'totals that the ranks cannot share'
stopped 'such as n_envs=6' on 3 train "${tiny[@]}"
stopped 'such as batch_size=18' on 3 train "${tiny[@]}" n_envs=6
stopped "did you mean 'n_envs'" on 2 train "${tiny[@]}" n_env=6
stopped 'no-such.yml' on 2 train no-such.yml

each=("$program" train "${tiny[@]}" --out run)
if [[ $device == cuda ]]; then
    shows 'GPUs and libraries that are not there'
    stopped '--gpus 5 is more than the 4 that CUDA sees' "${each[@]}" --gpus 5
    stopped 'the 1 that CUDA sees under CUDA_VISIBLE_DEVICES' \
        env CUDA_VISIBLE_DEVICES=2 "${each[@]}" --gpus 2
    stopped 'no CUDA GPU' env CUDA_VISIBLE_DEVICES= "${each[@]}" --gpus all
    stopped 'cannot load libnccl.so.2' env HOTLOOP_EMULATOR_NCCL=0 "${each[@]}" --gpus 2
    stopped 'not enough memory' "${each[@]}" --gpus 2 n_envs=1e6 n_steps=1000
    for count in 0 -1 two 1.5; do stopped 'a whole number from 1' "${each[@]}" --gpus $count; done
    stopped 'choose GPUs with CUDA_VISIBLE_DEVICES' "${each[@]}" --gpus 2 --device cuda:1
    stopped 'bench scaling' "$program" bench ppo-zoo --gpus 2
    echo 'but one GPU needs no NCCL'
    HOTLOOP_EMULATOR_NCCL=0 train "${tiny[@]}" --gpus 1 --dry-run
    holds '.ranks == 1'

    [[ -n ${HOTLOOP_MPIRUN:-} ]] || exit 0
    shows "a launcher's tasks with the wrong devices"
    stopped 'rank 1: it would share a GPU with rank 0' \
        env CUDA_VISIBLE_DEVICES=3 "$mpirun" -n 2 "${each[@]}"
    stopped 'rank 1: it has no GPU' "$mpirun" -n 1 "${each[@]}" : -n 1 "${each[@]}" --device cpu
    stopped 'rank 1: precision is "fp32", but was "bf16" on rank 0' \
        "$mpirun" -n 1 "${each[@]}" --dry-run : -n 1 "${each[@]}" --dry-run --device cpu
    exit
fi

each+=(--device cpu)
shows 'tasks that srun started with no way to find each other'
stopped 'srun --mpi=pmix' env SLURM_STEP_NUM_TASKS=2 "${each[@]}"

shows 'ranks that were told different things'
stopped 'rank 2: gamma is 0.5, but was 0.99 on rank 0' \
    "$mpirun" -n 2 "${each[@]}" : -n 1 "${each[@]}" gamma=0.5
stopped 'rank 1: seed is 1' "$mpirun" -n 1 "${each[@]}" : -n 1 "${each[@]}" --seed 1
stopped 'give every rank the same command' "$mpirun" -n 1 "${each[@]}" : -n 1 "${each[@]}" --dry-run

shows 'ranks that read different weights'
mkdir elsewhere
train "${tiny[@]}" --out start
train "${tiny[@]}" --seed 1 --out elsewhere/start
exits 1 "$mpirun" -n 1 "${each[@]}" --init start : -n 1 --wdir "$PWD/elsewhere" "${each[@]}" --init start
has "$err" "rank 1: its copy of 'parameters' differs"
