#!/usr/bin/env bash
# A GPU that is there and cannot be used is never passed over in silence.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

warning='warning: running on the CPU, since the GPU cannot be used'

shows 'an old driver is told from a missing GPU, with the version that is needed'
export HOTLOOP_EMULATOR_DRIVER=11040
refused 'driver is too old: it is for CUDA 11.4' train CartPole-v1 --dry-run
grep -qE 'by CUDA (13 needs driver 580|12 needs driver 525) or later' "$err"
train CartPole-v1 --dry-run --device auto
holds '.device == "cpu"'
has "$err" "$warning: the NVIDIA driver is too old"
refused 'driver is too old' train CartPole-v1 --dry-run --gpus 2
unset HOTLOOP_EMULATOR_DRIVER

shows 'so is a GPU that the build has no code for'
HOTLOOP_EMULATOR_CODE=100 train CartPole-v1 --dry-run --device auto
has "$err" "$warning: CUDA emulator (sm_90) is sm_90"

shows 'no GPU is no cause for a warning'
HOTLOOP_EMULATOR_DEVICES=0 train CartPole-v1 --dry-run --device auto
has "$err" 'no CUDA GPU'
exits 1 grep warning <<<"$(<"$err")"
