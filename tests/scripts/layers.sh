#!/usr/bin/env bash
# The source keeps to its layers, and the check of that finds each kind of breach.
set -euo pipefail
root=$(dirname -- "$(realpath -- "$0")")/../..
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
"$root/scripts/check-layers"

mkdir "$scratch/train"
cp "$root/train/registry.c" "$scratch/train"
# Usage: finds FILE LINE RULE
finds() {
    mkdir -p "$(dirname -- "$scratch/$1")"
    echo "$2" >"$scratch/$1"
    if "$root/scripts/check-layers" "$scratch" >"$scratch/out"; then
        echo "'$2' passed in $1" && exit 1
    fi
    grep -F "$3" "$scratch/out"
    grep -F "$1:1:$2" "$scratch/out"
    rm "$scratch/$1"
}
finds kernels/rl/a.c '#include "sim/vec_env.h"' 'point down'
finds cli/a.c '#include "tests/support/harness.h"' 'point down'
finds base/a.h '#include "../train/algorithm.h"' 'at the root'
finds train/run/a.c '#include "train/ppo/ppo.h"' 'the registry'
finds train/impala/a.c 'if (algorithm == &es_algorithm) {' 'the registry'
finds sim/a.cuh '#include <cuda_runtime.h>' 'calls CUDA'
finds library/a.c '    fprintf(stderr, "no");' 'prints or exits'
finds train/es/a.c '    exit(1);' 'prints or exits'
