#!/usr/bin/env bash
# Trains on 2 machines of 8 GPUs, and goes on after a time limit or a preemption.
# Usage: sbatch train.sbatch FOLDER CONFIG [KEY=VALUE ...]
#SBATCH --job-name=hotloop
#SBATCH --nodes=2
# One task for each GPU. Every task sees all of its machine's GPUs, which NCCL needs for NVLink.
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=2
#SBATCH --time=04:00:00
# Two minutes before the limit, the tasks are told to save and stop.
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

status=0
srun --mpi=pmix --kill-on-bad-exit "${HOTLOOP:-hotloop}" train "${@:2}" --out "$1" --continue ||
    status=$?
# 138 is a run that SIGUSR1 stopped, and that has saved.
((status != 138)) || scontrol requeue "$SLURM_JOB_ID"
exit "$status"
