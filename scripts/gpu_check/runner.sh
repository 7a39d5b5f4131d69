# shellcheck shell=bash disable=SC2034,SC2154 # gpu-check's parts share their variables
# Queues steps, runs them within their limits, and records their results.

selected=() # the steps that were asked for
queue=()    # those of them that must be run
declare -A mode_of=() limit_of=() judge_of=() command_of=()
declare -A running=() # from a place in the queue to a process
kept=0 why_not=''

# Usage: step alone|parallel NAME LIMIT_IN_SECONDS JUDGE COMMAND...
# commands.sh runs the command. A step that times anything must run alone.
step() {
    local name=$2 earlier=${verdict_of[$2]:-NOT RUN}
    [[ $name =~ $only ]] || return 0
    selected+=("$name")
    # A failed doctor is always tried again, since nothing else can run until it passes.
    if [[ $earlier == ok ]] || { [[ $earlier != 'NOT RUN' && $name != doctor ]] && ! $redo; }; then
        kept=$((kept + 1))
        return
    fi
    queue+=("$name")
    mode_of[$name]=$1 limit_of[$name]=$3 judge_of[$name]=$4 command_of[$name]=$(printf '%q ' "${@:5}")
    ! $rehearsal || limit_of[$name]=$((10 * $3))
    [[ $earlier != 'NOT RUN' ]] || set_result "$name" 'NOT RUN' 0 'the check ended before it'
}

# Usage: list_names STEP_NAME PATTERN COMMAND...
# Sets `found` to what the pattern captures in the command's lines, each once. None is a failure.
list_names() {
    local line only=''
    found=()
    while IFS= read -r line; do
        [[ ! $line =~ $2 || " ${found[*]} " == *" ${BASH_REMATCH[1]} "* ]] ||
            found+=("${BASH_REMATCH[1]}")
    done < <(timeout 20 "${@:3}" 2>/dev/null)
    ((${#found[@]} > 0)) || step alone "$1" 20 judge_empty_list "${@:3}"
}

# Usage: supervise FILE LIMIT QUOTED_COMMAND. Writes FILE.output, and then FILE.status.
supervise() {
    local status=0 group='' began words
    trap '[[ -z $group ]] || kill -KILL -- "-$group" "$group" 2>/dev/null' TERM
    eval "words=($3)"
    began=$(date +%s%6N)
    # timeout kills its whole process group. A program that is stuck in the driver may outlast that,
    # so it is given a file to write to, not a pipe that we would wait on.
    timeout --signal KILL "$2" "$BASH" "$parts/commands.sh" "${words[@]}" </dev/null &>"$1.output" &
    group=$!
    wait "$group" || status=$?
    kill -KILL -- "-$group"
    echo "$status $(($(date +%s%6N) - began)) $2" >"$1.status"
} 2>/dev/null

stop_steps() {
    why_not='a signal had stopped the check'
    ((${#running[@]} == 0)) || kill -TERM "${running[@]}" 2>/dev/null
}

# Usage: record PLACE_IN_QUEUE. Exit status 77 means skipped, as it does to ctest.
record() {
    local name=${queue[$1]} status=1 microseconds=0 limit=0 output verdict note details=''
    read -r status microseconds limit <"$scratch/$1.status"
    output=$(tail -c 200000 "$scratch/$1.output" | tr -d '\0')
    note=${output##*$'\n'}
    case $status in
    0) verdict=ok note='' ;;
    77) verdict=skipped ;;
    *) verdict=FAILED note="status $status: $note" ;;
    esac
    if ((status == 137 && microseconds >= 1000000 * limit)); then
        note="killed at its limit of $limit s"
        ((limit == ${limit_of[$name]})) || verdict='NOT RUN' note='the deadline came while it ran'
    fi
    [[ $verdict != FAILED || -z $why_not ]] || verdict='NOT RUN' note=$why_not
    [[ $verdict == 'NOT RUN' ]] || "${judge_of[$name]}"

    if [[ $verdict == FAILED ]]; then
        details=$(redact <<<"\$ ${command_of[$name]#optional }"$'\n'"$output")
        ((${#details} <= 12000)) || details=${details:0:6000}$'\n[...]\n'${details: -6000}
    elif [[ -n $details ]]; then
        details=$(redact <<<"$details")
    fi
    # In the report, only a step's title starts with `== `.
    details=${details:+$'\n'$details} && details=${details//$'\n== '/$'\n == '}
    [[ $verdict != FAILED ]] || details=" failed$details"
    set_result "$name" "$verdict" "$microseconds" "${note:+$(redact <<<"$note")}" \
        "${details:+== $name$details}"
    write_report unfinished
    echo "${row_of[$name]}"
}

# Usage: wait_for_steps COUNT. Records steps as they end, until at most so many are running.
wait_for_steps() {
    local place before
    while ((${#running[@]} > $1)); do
        before=${#running[@]}
        for place in "${!running[@]}"; do
            [[ -s $scratch/$place.status ]] || ! kill -0 "${running[$place]}" 2>/dev/null || continue
            unset "running[$place]"
            record "$place"
        done
        ((${#running[@]} < before)) || wait -n
    done
}

# Each process has a CUDA context and libraries of its own, for which 2 GiB of the card are allowed.
choose_jobs() {
    local by_memory=1 mebibytes
    max_jobs=$(nproc)
    [[ $(query_gpu compute_mode) != *Exclusive* ]] || max_jobs=1
    mebibytes=$(query_gpu memory.free)
    [[ $mebibytes =~ ^[0-9]+ ]] || return 0
    ((BASH_REMATCH[0] < 2048)) || by_memory=$((BASH_REMATCH[0] / 2048))
    ((max_jobs <= by_memory)) || max_jobs=$by_memory
}

# Usage: run_stage STAGE
run_stage() {
    local place name limit reason
    for place in "${!queue[@]}"; do
        name=${queue[$place]}
        [[ ${stage_of[$name]} == "$1" ]] || continue
        if [[ ${mode_of[$name]} == alone ]]; then
            wait_for_steps 0
        else
            [[ -n $max_jobs ]] || choose_jobs
            wait_for_steps $((max_jobs - 1))
        fi
        limit=${limit_of[$name]} reason=$why_not
        ((limit <= deadline - SECONDS)) || limit=$((deadline - SECONDS))
        ((limit > 0)) || reason=${reason:-the deadline had passed}
        [[ ${verdict_of[doctor]:-} != FAILED || $name == doctor || $name == nvidia-smi ]] ||
            reason='doctor had failed'
        if [[ -n $reason ]]; then
            [[ ${verdict_of[$name]} != 'NOT RUN' ]] || set_result "$name" 'NOT RUN' 0 "$reason"
            continue
        fi
        supervise "$scratch/$place" "$limit" "${command_of[$name]}" &
        running[$place]=$!
        [[ ${mode_of[$name]} != alone ]] || wait_for_steps 0
    done
    wait_for_steps 0
}
