# Compares a benchmark's rows in the ledger (the first file) with today's (the second), by their sums
# over an iteration. It fails if the path is another, or a count is more than 5% worse.

FNR == 1 { side++ }
$2 != benchmark { next }
$1 == "benchmark" { path[side] = $3; sum[side, "launches"] = $4 }
$1 == "kernel" {
    sum[side, "instructions"] += $6 * $8
    lanes[side] += $6 * $9
    sum[side, "sectors"] += $6 * $10
    sum[side, "local accesses"] += $6 * $11
    sum[side, "fp64 instructions"] += $6 * $12
}

function report(name, before, now, is_worse) {
    printf "%-6s %-18s %14s -> %s\n", is_worse ? "WORSE" : "ok", name, before, now
    failed += is_worse
}

END {
    if (!(1 in path) || !(2 in path)) {
        print "there are no rows for " benchmark "; scripts/gpu-model --update-ledger adds them"
        exit 1
    }
    report("path", path[1], path[2], path[1] != path[2])
    count = split("launches,instructions,sectors,local accesses,fp64 instructions", names, ",")
    for (i = 1; i <= count; i++) {
        before = sum[1, names[i]] + 0; now = sum[2, names[i]] + 0
        report(names[i], sprintf("%.0f", before), sprintf("%.0f", now), now > 1.05 * before)
    }
    before = lanes[1] / sum[1, "instructions"]; now = lanes[2] / sum[2, "instructions"]
    report("active lanes", sprintf("%.2f", before), sprintf("%.2f", now), now < 0.95 * before)
    if (failed) print "if that is intended, run scripts/gpu-model --update-ledger and commit the ledger"
    exit failed > 0
}
