#!/usr/bin/env bash
# A build without MPI does not train a copy for each of a launcher's tasks.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

run=("${program%/*}/hotloop-no-mpi" train CartPole-v1 n_steps=64 n_timesteps=64 --device cpu --json)
while read -ra variables; do
    shows "${variables[*]}"
    exits 2 env "${variables[@]}" "${run[@]}"
    has "$err" 'one of 3 tasks, but it was built without MPI'
    [[ ! -e runs ]]
    exits 0 env "${variables[@]}" "${run[@]}" --independent
    holds '.ranks == 1 and .steps == 64'
done <<'LAUNCHERS'
OMPI_COMM_WORLD_SIZE=3 SLURM_STEP_NUM_TASKS=1
PMI_SIZE=3
SLURM_STEP_NUM_TASKS=3 SLURM_NTASKS=8 SLURM_STEP_ID=0 SLURM_PROCID=0
SLURM_NTASKS=3 SLURM_PROCID=2
LAUNCHERS

shows 'a batch script is one process, and so is a step of one task'
exits 0 env SLURM_NTASKS=8 SLURM_PROCID=0 "${run[@]}"
exits 0 env SLURM_NTASKS=8 SLURM_PROCID=0 SLURM_STEP_ID=1 SLURM_STEP_NUM_TASKS=1 "${run[@]}"

shows '--gpus is neither for tasks nor for CPUs'
exits 2 env PMI_SIZE=3 "${run[@]}" --gpus 2
has "$err" 'leave out --gpus'
exits 2 "${run[@]}" --gpus 2
has "$err" 'start ranks on CPUs with mpirun'

shows 'bench scaling needs no launcher'
exits 0 "${run[0]}" bench scaling ppo-cartpole n_envs=4 --device cpu --seconds 0.01 --json
jq -s . "$out" >all.json
holds ".[0].ranks == 1 and .[-1].ranks == $(nproc)" all.json
