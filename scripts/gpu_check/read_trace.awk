# Sums a trace of tests/cuda/kernel_trace.c that is sorted by start. For each kernel and grid it prints
#   NANOSECONDS NAME BLOCKS THREADS LAUNCHES EARLIER
# where EARLIER launches of that name came before the first that is counted. Kernels that are not ours
# are summed as `libraries`. Each gap between two kernels of a stream is written to the file `gaps`.

# A timestamp has more digits than a double holds, so it is taken from the first line's second.
function nanoseconds(stamp,    cut, seconds) {
    cut = length(stamp) - 9
    seconds = cut > 0 ? substr(stamp, 1, cut) : 0
    if (origin == "") origin = seconds
    return (seconds - origin) * 1e9 + (cut > 0 ? substr(stamp, cut + 1) : stamp)
}

NF >= 6 {
    n++
    start[n] = nanoseconds($1); end[n] = nanoseconds($2); stream[n] = $3
    if ($6 ~ /_gpu$/) name[n] = $6
    else name[n] = $6 ~ /^(fill$|memset)/ ? "fill" : $6 ~ /^(copy$|memcpy)/ ? "copy" : "libraries"
    key[n] = name[n] (name[n] ~ /_gpu$/ ? " " $4 " " $5 : " 0 0")
    if (++seen[key[n]] == 2) second[key[n]] = n
    last[key[n]] = n
}

END {
    # Start-up and warm-up are left out, and whole iterations are counted: those from the second to
    # the last launch of the rarest kernel that recurs in the trace's second half.
    from = 1; to = n + 1; fewest = n + 1
    for (i = int(n / 2) + 1; i <= n; i++)
        if (name[i] ~ /_gpu$/ && seen[key[i]] >= 3 && seen[key[i]] < fewest) {
            fewest = seen[key[i]]; from = second[key[i]]; to = last[key[i]]
        }
    printf "" >gaps
    for (i = 1; i < to; i++) {
        if (i >= from) {
            if (!launches[key[i]]++) earlier[key[i]] = named[name[i]]
            total[key[i]] += end[i] - start[i]
            is_kernel = name[i] != "fill" && name[i] != "copy"
            if (is_kernel && previous[stream[i]])
                printf "%.0f\n", start[i] - end[previous[stream[i]]] >gaps
            previous[stream[i]] = is_kernel ? i : 0
        }
        named[name[i]]++
    }
    for (k in total) printf "%.0f %s %d %d\n", total[k], k, launches[k], earlier[k]
}
