#!/usr/bin/env bash
# Which GPU architectures the scripts ask CMake for, with stand-ins for nvidia-smi, nvcc and CMake.
set -euo pipefail
scripts=$(dirname -- "$(realpath -- "$0")")/../../scripts
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
unset CUDAARCHS HOTLOOP_CMAKE CUDA_HOME
export HOTLOOP_BUILD=$scratch/clone/build

mkdir -p "$scratch/bin" "$scratch/clone/scripts"
cp "$scripts"/{common.sh,run,test} "$scratch/clone/scripts"
# Usage: stand_in FILE <<SCRIPT
stand_in() { { echo '#!/usr/bin/env bash' && cat; } >"$1" && chmod +x "$1"; }
stand_in "$scratch/clone/scripts/setup" <<<true
stand_in "$scratch/bin/ctest" <<<true
stand_in "$scratch/bin/nvidia-smi" <<'END'
[[ $GPUS ]] || { echo 'NVIDIA-SMI has failed' && exit 9; }
printf '%s\n' $GPUS
END
stand_in "$scratch/bin/nvcc" <<'END'
printf 'sm_%s\n' ${KNOWN:-75 80 86 89 90 100 110 103 120}
END
stand_in "$scratch/bin/cmake" <<'END'
[[ $1 == -S ]] || exit 0
echo "CMAKE_HOME_DIRECTORY:INTERNAL=$2" >"$4/CMakeCache.txt"
ln -sf "$(type -P true)" "$4/hotloop"
for word; do [[ $word != -DCMAKE_CUDA_ARCHITECTURES=* ]] || echo "${word#*=}" >"$4/chosen"; done
END
export PATH=$scratch/bin:$PATH GPUS=

# Usage: then_builds SCRIPT ARCHITECTURES
then_builds() {
    "$scratch/clone/scripts/$1"
    [[ $(<"$HOTLOOP_BUILD/chosen") == "$2" ]] ||
        { echo "scripts/$1 with GPUs '$GPUS' chose $(<"$HOTLOOP_BUILD/chosen"), not $2" && exit 1; }
}
builds() { rm -rf -- "$HOTLOOP_BUILD" && then_builds "$@"; }

GPUS=12.0 builds run 120
GPUS=8.9 builds test 89
GPUS='12.0 8.6 10.0 8.6' builds run '86-real;100-real;120'
GPUS=12.0 KNOWN='52 75 80 86 89 90' builds run 90
GPUS=7.0 builds run 75
builds run '80-real;90'
then_builds test '80-real;90'

builds test 90
then_builds test 90
then_builds run '80-real;90'
then_builds test '80-real;90'

builds test 90
GPUS=8.6 then_builds run 86

CUDAARCHS=90 builds test 90
then_builds run 90
HOTLOOP_CMAKE=-DCMAKE_CUDA_ARCHITECTURES=75-virtual builds test 75-virtual
then_builds run 75-virtual
