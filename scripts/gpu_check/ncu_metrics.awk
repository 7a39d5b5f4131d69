# Prints the key metrics of one launch, from `ncu --page raw --print-units base`. Fails if there are none.

function get(name) { return name in metric ? metric[name] : "?" }

# The largest values of the metrics that are named PREFIX, a label, SUFFIX.
function largest(prefix, suffix, most, unit,    name, value, label, best, text) {
    for (name in metric) {
        label = name
        if (sub("^" prefix, "", label) && sub(suffix "$", "", label) && metric[name] + 0 > 0)
            value[label] = metric[name] + 0
    }
    while (most-- > 0) {
        best = ""
        for (label in value) if (best == "" || value[label] > value[best]) best = label
        if (best == "") break
        text = text (text == "" ? "" : ", ") best " " value[best] unit
        delete value[best]
    }
    return text
}

function sectors(space, operation,    suffix) {
    suffix = "_pipe_lsu_mem_" space "_op_" operation ".sum"
    return space " " operation " " get("l1tex__t_sectors" suffix) "/" get("l1tex__t_requests" suffix)
}

$1 ~ /__/ && $NF ~ /^[0-9]/ {
    metric[$1] = $NF
    gsub(/,/, "", metric[$1])
}

END {
    if (!("gpu__time_duration.sum" in metric)) exit 1
    active = ".avg.pct_of_peak_sustained_active"
    elapsed = ".avg.pct_of_peak_sustained_elapsed"
    printf "  duration %.2f us at %.0f MHz; %s blocks of %s threads, %s registers, %s shared bytes\n",
        metric["gpu__time_duration.sum"] / 1000, get("gpc__cycles_elapsed.avg.per_second") / 1e6,
        get("launch__grid_size"), get("launch__block_size"), get("launch__registers_per_thread"),
        get("launch__shared_mem_per_block")
    printf "  warp instructions %s; active lanes %s; issues on %s%% of cycles\n",
        get("smsp__inst_executed.sum"), get("smsp__thread_inst_executed_per_inst_executed.ratio"),
        get("smsp__issue_active" active)
    printf "  occupancy %s%% of a possible %s%%; throughput: compute %s%%, L1 %s%%, L2 %s%%, DRAM %s%%\n",
        get("sm__warps_active" active), get("sm__maximum_warps_per_active_cycle_pct"),
        get("sm__throughput" elapsed), get("l1tex__throughput" active), get("lts__throughput" elapsed),
        get("gpu__dram_throughput" elapsed)
    print "  pipes by instructions: " largest("sm__inst_executed_pipe_", active, 6, "%")
    print "  pipes by cycles: " largest("sm__pipe_", "_cycles_active" active, 5, "%")
    print "  sectors/requests: " sectors("global", "ld") ", " sectors("global", "st") ", " \
        sectors("local", "ld") ", " sectors("local", "st")
    print "  shared bank conflicts " get("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum") \
        "; DRAM bytes " get("dram__bytes.sum")
    print "  warps stalled for each issue: " \
        largest("smsp__average_warps_issue_stalled_", "_per_issue_active.ratio", 6, "")
}
