# shellcheck shell=bash disable=SC2154 # gpu-check exports its variables
# Commands that time a benchmark's kernels with kernel-trace.so, and profile them with ncu.

# Usage: skip_all TOOL REASON. Spares the later steps that need the tool from finding the same.
skip_all() { echo "$2" >"$scratch/without-$1" && skip "$2"; }

need_tool() { [[ ! -f $scratch/without-$1 ]] || skip "$(<"$scratch/without-$1")"; }

# Usage: trace_kernels NAME [KEY=VALUE ...]
# Leaves the benchmark's JSON in `result`, and the output of read_trace.awk in the file `summary`.
trace_kernels() {
    local trace=$scratch/trace reason
    need_tool tracer
    [[ -f $tracer ]] || skip_all tracer "there is no kernel-trace.so; building it needs CUPTI's headers"
    rm -f "$trace"
    result=$(CUDA_INJECTION64_PATH=$tracer HOTLOOP_KERNEL_TRACE=$trace \
        "$hotloop" bench "$@" --seconds 0.001 --device cuda --json 2>&1) ||
        { echo "$result" && exit 1; }
    if [[ ! -s $trace ]]; then
        reason=$(awk 'sub(/^kernel-trace: /, "")' <<<"$result")
        skip_all tracer "no trace was made: ${reason:-kernel-trace.so was not loaded, or CUPTI refused}"
    fi
    sort -n "$trace" | awk -v gaps="$scratch/gaps" -f "$parts/read_trace.awk" >"$summary"
}

# Usage: time_kernels NAME [KEY=VALUE ...]
time_kernels() {
    local summary=$scratch/summary result gap processors=0 model=$ledger
    trace_kernels "$@" || return
    [[ -f $model ]] || model=/dev/null
    [[ ! $result =~ \"processors\":\ ([0-9]+) ]] || processors=${BASH_REMATCH[1]}
    gap=$(sort -n "$scratch/gaps" | awk '{ ns[NR] = $1 }
        END { if (NR) printf "%.2f us", (ns[int((NR + 1) / 2)] + ns[int(NR / 2) + 1]) / 2000 }')
    sort -rn "$summary" | awk -v benchmark="$1" -v processors="$processors" -v gap="${gap:-none}" \
        -f "$parts/kernel_times.awk" part=ledger "$model" part=trace -
}

# Usage: hottest_kernels NAME [KEY=VALUE ...]
# Prints our three kernels that take the most time, each with the number of its launches to skip.
# They are those of a trace, or else of the ledger.
hottest_kernels() {
    local summary=$scratch/summary result
    if (trace_kernels "$@") >/dev/null; then
        awk '{ print $1, $2, $6 }' "$summary"
    elif [[ -f $ledger ]]; then
        awk -F '\t' -v benchmark="$1" '$1 == "kernel" && $2 == benchmark {
            printf "%.0f %s %d\n", 1000 * $6 * $7, $3, $6 }' "$ledger"
    fi | sort -rn | awk '$2 ~ /_gpu$/ && !seen[$2]++ && count++ < 3 { print $2, $3 }'
}

# Usage: profile_kernels NAME [KEY=VALUE ...]
profile_kernels() {
    local profile=$scratch/profile.ncu-rep hottest kernel launches log names='' options=() name
    local refusal=$'[^\n]*(ERR_NV[A-Z]*GPU|Profiling is not supported|Failed to initialize the profiler'
    refusal+=$'|failed to connect to the CUDA driver|driver resource was unavailable)[^\n]*'
    command -v "$ncu" >/dev/null || skip 'there is no ncu'
    need_tool ncu
    hottest=$(hottest_kernels "$@")
    [[ -n $hottest ]] || skip 'neither a trace nor the ledger names its kernels'

    for name in SpeedOfLight LaunchStats Occupancy ComputeWorkloadAnalysis SchedulerStats \
        WarpStateStats SourceCounters; do
        options+=(--section "$name")
    done
    local metrics=(l1tex__t_{sectors,requests}_pipe_lsu_mem_{global,local}_op_{ld,st}.sum
        l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum dram__bytes.sum smsp__inst_executed.sum)
    options+=(--metrics "$(IFS=, && echo "${metrics[*]}")")

    while read -r kernel launches; do
        rm -f "$profile"
        # Caches are left as the kernel before left them. ncu ends the benchmark after the one
        # launch, so its exit status says nothing.
        log=$("$ncu" --clock-control none --cache-control none --apply-rules no "${options[@]}" \
            --kernel-name "$kernel" --launch-skip "$launches" --launch-count 1 --kill yes \
            --export "$profile" "$hotloop" bench "$@" --seconds 0.001 --device cuda 2>&1 </dev/null)
        [[ ! $log =~ $refusal ]] || skip_all ncu "ncu cannot read the counters: ${BASH_REMATCH[0]#==ERROR== }"
        echo "$kernel, launch $((launches + 1))"
        "$ncu" --import "$profile" --page raw --print-units base | awk -f "$parts/ncu_metrics.awk" ||
            { printf '%s\n' "$log" "ncu gave no metrics for $kernel" && return 1; }
        "$ncu" --import "$profile" --page source --print-source cuda,sass --csv |
            awk -f "$parts/ncu_lines.awk"
        names+=${names:+, }$kernel
    done <<<"$hottest"
    echo "profiled $names"
}
