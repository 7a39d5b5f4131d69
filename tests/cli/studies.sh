# shellcheck shell=bash
# Sweeps for the tests of the command line. lib.sh comes first.

# Leaves its JSON in $out.
sweep() { exits 0 hotloop sweep "$@" --json; }

# Usage: trials SWEEP NAME. Prints that column of trials.csv, without its heading.
trials() { csv_column "$1/trials.csv" "$2"; }

# But for the time that trials took.
same_studies() {
    equal "$(sed -E 's/,[^,]*,$//' "$1/trials.csv")" "$(sed -E 's/,[^,]*,$//' "$2/trials.csv")"
    cmp "$1/best.json" "$2/best.json"
}
