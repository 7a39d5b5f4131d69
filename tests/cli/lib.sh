# shellcheck shell=bash
# What the tests of the command line share. Usage of each: TEST.sh PROGRAM DEVICE
# A test stops at the first command that fails, and says on which line. A failure that bash ignores,
# as in `equal "$(a)" "$(b)"` or `train ... && next`, fails the test when it ends. So a command that
# may fail inside a substitution needs `|| true`, and no check can serve as a condition.
set -Eeuo pipefail
shopt -s inherit_errexit
export LC_ALL=C

program=$(realpath -- "$1") device=$2
[[ $program != *-emulated ]] || unset CUDA_VISIBLE_DEVICES # it would hide emulated GPUs too
export XDG_CACHE_HOME=${program%/*}/cache
# shellcheck disable=SC2034 # for the tests
here=$(dirname -- "$(realpath -- "$0")")
scratch=$(mktemp -d)
export XDG_STATE_HOME=$scratch/state
out=$scratch/stdout err=$scratch/stderr # of the latest `exits`
pid=                                    # of the program in the background

# A file, which subshells can write to as well.
failures=$scratch/failures

clean_up() {
    local status=$?
    [[ -z $pid ]] || { kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
    [[ ! -e $failures ]] || { cat "$failures" >&2; status=1; }
    chmod -R u+w "$scratch" && rm -rf "$scratch"
    exit "$status"
}
trap clean_up EXIT
trap 'echo "FAILED at ${BASH_SOURCE[0]##*/}:$LINENO (${BASH_LINENO[*]}): $BASH_COMMAND" >>"$failures"' ERR

fail() { echo "$*" >>"$failures" && return 1; }

# Names what the next lines prove, and gives them an empty folder.
shows() { echo "$*" && cd "$(mktemp -d -p "$scratch")"; }

# A later --device or --threads overrides these.
hotloop() { "$program" "$1" --device "$device" --threads 1 "${@:2}"; }

# Usage: exits STATUS COMMAND...
exits() {
    local status=0
    "${@:2}" >"$out" 2>"$err" || status=$?
    ((status == $1)) || fail "exit status $status, not $1, from: ${*:2}"$'\n'"$(cat "$out" "$err")"
}

# Usage: has FILE TEXT
has() { [[ -n $2 && $(<"$1") == *"$2"* ]] || fail "no '$2' in: $(<"$1")"; }

# Usage: refused TEXT ARGUMENT...
refused() {
    exits 2 hotloop "${@:2}"
    has "$err" "$1"
}

# Usage: holds FILTER [FILE]. The JSON, by default the latest standard output, must make it true.
# A filter may have several results, but not none.
holds() {
    jq -en "[input | $1] | length > 0 and all(. == true)" "${2:-$out}" >/dev/null ||
        fail "not $1 in: $(<"${2:-$out}")"
}

# The latest output has no control character that a terminal would obey.
only_text() { no_match -aP '[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' "$out" "$err"; }

# Usage: no_match GREP_ARGUMENT... Unlike `! grep`, it fails on a missing file or a bad pattern.
no_match() {
    local status=0
    grep "$@" >&2 || status=$?
    ((status == 1)) || fail "exit status $status, not 1, from: grep $*"
}

# Two files that are missing agree, as do two keys that jq does not find, so neither counts.
equal() {
    [[ $1 == "$2" ]] || fail "'$1' is not '$2'"
    [[ $1 == *[![:space:]]* && $1 != null ]] || fail "nothing to compare: '$1'"
}

empty() { [[ -z $1 ]] || fail "'$1' is not empty"; }

# Usage: near NUMBER EXPECTED TOLERANCE. To jq, NaN is less than every number.
near() {
    jq -en "[($1) - ($2) | fabs] | length == 1 and all(. >= 0 and . <= $3)" >/dev/null ||
        fail "$1 is not within $3 of $2"
}

differ() { exits 1 cmp "$1" "$2"; }

# Both leave their JSON in $out.
train() { exits 0 hotloop train "$@" --json; }
score() { exits 0 hotloop eval "$@" --json; }

# Iterations of 32 steps. The probe's episodes of 5 steps do not end with a rollout.
# shellcheck disable=SC2034 # for the tests
tiny=(env=probe env_kwargs.length=5 n_envs=4 n_steps=8 batch_size=16 n_epochs=2
    'policy_kwargs.net_arch=[8, 8]' learning_rate=lin_0.001 n_timesteps=320)

# Iterations of AlphaZero with 4 games of 6 plies.
# shellcheck disable=SC2034 # for the tests
self_play=(numIters=4 numEps=4 plies_per_iteration=6 numMCTSSims=3 num_blocks=1 num_channels=4
    batch_size=8 epochs=0.1 updateThreshold=0 rating_interval=0)

# The game of tests/sim/cartridges/catch.asm.
cartridges=${program%/*}/cartridges
# shellcheck disable=SC2034 # for the tests
catch=("env_kwargs.rom=$cartridges/catch.bin" env_kwargs.score_addresses=0x80
    env_kwargs.lives_address=0x81 env_kwargs.game_over_address=0x82)

# Usage: csv_column FILE NAME. Prints that column, without its heading.
csv_column() {
    local number
    number=$(head -n 1 "$1" | tr , '\n' | grep -nxF -- "$2" | cut -d : -f 1)
    tail -n +2 "$1" | cut -d , -f "$number"
}

# Usage: column RUN NAME
column() { csv_column "$1/progress.csv" "$2"; }

# progress.csv without the columns that depend on the clock.
untimed() {
    local numbers
    numbers=$(head -n 1 "$1/progress.csv" | tr , '\n' | grep -nvE 'second|fps|elapsed' |
        cut -d : -f 1 | paste -s -d ,)
    cut -d , -f "$numbers" "$1/progress.csv"
}

# Usage: keeps_rows RUN SAVED COUNT. Their first rows agree in each column that SAVED has.
keeps_rows() {
    local saved=$2/progress.csv
    equal "$(awk -F , -v names="$(head -n 1 "$saved")" -v rows="$3" '
        NR == 1 { for (i = 1; i <= NF; i++) place[$i] = i; count = split(names, name) }
        NR <= rows + 1 { for (i = 1; i <= count; i++) printf "%s%s", $place[name[i]], i < count ? "," : "\n" }
        ' "$1/progress.csv")" "$(head -n $(($3 + 1)) "$saved")"
}

same_runs() {
    cmp "$1/checkpoint.safetensors" "$2/checkpoint.safetensors"
    cmp "$1/policy.safetensors" "$2/policy.safetensors"
    equal "$(untimed "$1")" "$(untimed "$2")"
}

# Every file of a folder, with its contents' checksum.
contents() { cksum "$1"/*; }

# Trains in the background, until `stop`.
start() {
    "$program" train --device "$device" --threads 1 "$@" >"$scratch/log" 2>&1 &
    pid=$!
}

# Usage: stop SIGNAL STATUS
stop() {
    kill "-$1" "$pid"
    exits "$2" wait "$pid"
    pid=
}

# Usage: run_status RUN KEY. Prints nothing before the first save. Loops poll it, and jq takes longer
# to start than they sleep.
run_status() { [[ ! -e $1/status.json ]] || sed -nE "s/^ *\"$2\": \"?([^\",]*).*/\1/p" "$1/status.json"; }

saved_steps() {
    local steps
    steps=$(run_status "$1" steps)
    echo "${steps:--1}"
}

# Usage: wait_for_steps RUN STEPS. Returns once the run in the background has saved so many.
wait_for_steps() {
    until (($(saved_steps "$1") >= $2)); do
        kill -0 "$pid" || fail "the run ended early: $(<"$scratch/log")"
        sleep 0.01
    done
}

# Only a real GPU may be absent.
if [[ $device == cuda && $program != *-emulated ]]; then
    hotloop train CartPole-v1 --dry-run >/dev/null || exit 77
fi
