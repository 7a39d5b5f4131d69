# Prints the source lines with the most stall samples, from
# `ncu --page source --print-source cuda,sass --csv`. That needs line tables, but not the sources.
BEGIN { FS = "\",\"" }

{ sub(/^"/, ""); sub(/"$/, "") }

$1 == "File Path" || $1 == "File Name" {
    depth = split($2, folder, "/")
    file = folder[depth - 1] "/" folder[depth]
}

# Columns are counted from the right, since a line of source may hold the separator.
$1 == "Line No" {
    for (i = 1; i <= NF; i++) {
        if ($i == "# Samples") samples_column = NF - i
        if ($i == "Instructions Executed") instructions_column = NF - i
    }
}

$1 ~ /^[0-9]+$/ {
    samples[file ":" $1] += $(NF - samples_column)
    all_samples += $(NF - samples_column)
    instructions[file ":" $1] += $(NF - instructions_column)
    all_instructions += $(NF - instructions_column)
}

END {
    if (!all_samples || !all_instructions) { print "  no samples by source line"; exit }
    print "  samples  instructions  line"
    for (i = 0; i < 12; i++) {
        best = ""
        for (line in samples) if (best == "" || samples[line] > samples[best]) best = line
        if (best == "" || !samples[best]) break
        printf "  %6.1f%%  %11.1f%%  %s\n", 100 * samples[best] / all_samples,
            100 * instructions[best] / all_instructions, best
        delete samples[best]
    }
}
