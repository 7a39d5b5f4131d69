#!/usr/bin/env bash
# Each optimiser solves CartPole.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

solves() {
    shows "$*"
    train "$@" --out run
    score run --episodes 20
    holds '.mean_return >= 475'
}

# The emulator is slow, and its fp32 results are the CPU's bit for bit.
if [[ $program != *-emulated ]]; then
    solves cartpole-mu-es
    solves cartpole-cma-es
    solves cartpole-cma-es optimizer.diagonal=true
    solves cartpole-openai-es
fi
solves cartpole-openai-es optimizer.rank=1 'brain.hidden_layers=[16, 16]' \
    optimizer.population_size=128 episode_runner.number_fitness_runs=1 target_return=490
