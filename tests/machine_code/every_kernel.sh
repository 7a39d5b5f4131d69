#!/usr/bin/env bash
# Usage: every_kernel.sh PROGRAM LOG KNOWN_INSTRUCTIONS
# The other tests have executed every kernel of the program, by cuobjdump's list of them, and the
# executor also knows the instructions that they did not reach.
set -euo pipefail
export LC_ALL=C
tool=$(dirname -- "$(realpath -- "$0")")/../emulator/machine/cuda-tool

exceptions=(
    ranking_merge_two_gpu # only a CPU merges this way
)

kernels=$("$tool" cuobjdump --list-text "$1" | sed -n 's/.*-\([a-z_0-9]*\)\.sm_90\..*/\1/p' | sort -u)
left=$(comm -23 - <(sort -u "$2") <<<"$kernels")
echo "$(wc -l <<<"$kernels") kernels; these were not executed:"$'\n'"$left"
[[ $left == "$(printf '%s\n' "${exceptions[@]}" | sort)" ]] ||
    { echo "FAILED: the exceptions are ${exceptions[*]}" && exit 1; }
xargs "$3" <<<"$kernels"
