# shellcheck shell=bash
# What the scripts share. Two variables choose another build than the usual one:
#   HOTLOOP_BUILD   the build folder (default: build/ in the repository)
#   HOTLOOP_CMAKE   options for CMake, such as "-DHOTLOOP_CUDA=OFF -DHOTLOOP_WERROR=ON"

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
build=$(realpath -m -- "${HOTLOOP_BUILD:-$root/build}")
cache=$build/CMakeCache.txt
stamp=$build/configured-with # the options of the last configuration, if it succeeded
deps=$root/.deps
conda_prefix=$deps/conda

export PATH=$conda_prefix/bin:$PATH
export CMAKE_PREFIX_PATH=$conda_prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}

say() { printf 'hotloop: %s\n' "$*" >&2; }

has() { command -v "$1" >/dev/null; }

# Usage: locked FOLDER COMMAND...
# Runs the command while no other script works in the folder. Standard input and output are left
# for the program that the user asked for.
locked() {
    local folder=$1
    shift
    mkdir -p "$folder"
    {
        flock -w 2 9 || { say "waiting for another script that is using $folder" && flock 9; }
        "$@" 9<&-
    } 9<"$folder" </dev/null >&2
}

# False for a cache that came along with a moved or copied clone, which would build the original.
cache_is_ours() {
    [[ -f $cache && $(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "$cache") -ef $root ]]
}

# Each architecture adds minutes to a build, so these are this machine's alone, or else an H100's.
own_architectures() {
    { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
        awk '/^[0-9]+\.[0-9]/ { print ($1 < 8 ? 75 : $1 < 9 ? 80 : 90); n++ } END { if (!n) print 90 }' |
        sort -u | paste -sd ';'
}

configure() {
    local options
    cache_is_ours || rm -f "$cache"
    rm -f "$stamp"
    read -ra options <<<"${HOTLOOP_CMAKE:-}"
    [[ -f $cache || -n ${CMAKE_GENERATOR:-} ]] || ! has ninja || options+=(-G Ninja)
    [[ -f $cache || ${HOTLOOP_CMAKE:-} == *PORTABLE=ON* ]] ||
        options=(-DCMAKE_CUDA_ARCHITECTURES="${CUDAARCHS:-$(own_architectures)}" "${options[@]}")
    cmake -S "$root" -B "$build" -DCMAKE_TARGET_MESSAGES=OFF --no-warn-unused-cli "${options[@]}"
    printf '%s\n' "${HOTLOOP_CMAKE:-}" >"$stamp"
}

# Says nothing if there is nothing to do.
build_targets() {
    if ! cache_is_ours || [[ ! -f $stamp || $(<"$stamp") != "${HOTLOOP_CMAKE:-}" ]]; then
        configure
    fi
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" |
        sed -u -E '/Re-checking globbed|no work to do|Consolidate compiler generated/d'
}
