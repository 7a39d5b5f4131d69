# Sets a benchmark's modelled times (part=ledger) beside its measured ones (part=trace, which is the
# output of read_trace.awk, slowest first). The last line is a summary.

# Grids follow the number of multiprocessors, and the ledger's card has 132.
function key_of(name, blocks, threads) {
    return processors == 132 && name ~ /_gpu$/ ? name " " blocks " " threads : name
}

function share(time, all) { return time ? sprintf("%.1f%%", 100 * time / all) : "-" }

function print_row(key, launches, measured, modelled, ratio, measured_share, modelled_share,    word) {
    if (split(key, word, " ") < 3) word[2] = word[3] = "-"
    printf "%-44s %7s %7s %8s %11s %11s %6s %7s %14s\n", word[1], word[2], word[3], launches,
        measured, modelled, ratio, measured_share, modelled_share
}

part == "ledger" && split($0, column, "\t") >= 6 && column[2] == benchmark {
    if (column[1] == "benchmark")
        print "modelled for an H100: " column[5] " " column[6] ", " column[4] " launches, path " column[3]
    if (column[1] != "kernel") next
    key = key_of(column[3] ~ /^(cublas|cudnn)/ ? "libraries" : column[3], column[4], column[5])
    if (!(key in model_count)) model_order[++model_rows] = key
    model_count[key] += column[6]
    model_time[key] += column[6] * column[7]
    model_total += column[6] * column[7]
}

part == "trace" {
    key = model_rows || $2 !~ /_gpu$/ ? key_of($2, $3, $4) : $2 " " $3 " " $4
    if (!(key in count)) order[++rows] = key
    count[key] += $5
    time[key] += $1 / 1000
    total += $1 / 1000
}

END {
    if (!total) { print "the trace holds no launches"; exit 1 }
    if (!model_rows) print "the ledger is missing or lacks this benchmark, so nothing is compared"
    else if (processors != 132) print "joined by name alone: this card has " processors " multiprocessors"
    print_row("kernel blocks threads", "launches", "measured_us", "modelled_us", "ratio", "share",
              "modelled_share")
    for (i = 1; i <= rows; i++) {
        key = order[i]; mean = time[key] / count[key]; modelled = ratio = "-"
        if (model_time[key] && key != "libraries") {
            modelled = sprintf("%.2f", model_time[key] / model_count[key])
            ratio = sprintf("%.2f", mean * model_count[key] / model_time[key])
        }
        print_row(key, count[key], sprintf("%.2f", mean), modelled, ratio, share(time[key], total),
                  share(model_time[key], model_total))
        if (time[key] > time[hottest]) { hottest = key; hottest_ratio = ratio }
    }
    for (i = 1; i <= model_rows; i++)
        if (!((key = model_order[i]) in count) && model_count[key])
            print_row(key, 0, "-", sprintf("%.2f", model_time[key] / model_count[key]), "-", "-",
                      share(model_time[key], model_total))
    printf "median gap %s; %s in %s%s\n", gap, share(time[hottest], total), hottest,
        hottest_ratio == "-" ? "" : ", at " hottest_ratio " times its modelled time"
}
