# shellcheck shell=bash disable=SC2034,SC2154 # gpu-check's parts share their variables
# Reads and writes the report, which is all the state that a later command needs. It has a heading,
# a table of steps under `-- STAGE`, and then what the steps printed, each under `== STEP`.

steps=() # every step of the report, in order
declare -A stage_of=() verdict_of=() row_of=() details_of=()
run_lines='' # a line for each command that has added to the report

# Usage: redact <TEXT. Leaves out what would identify the user, and control characters.
redact() {
    tr -d '\000-\010\013-\037\177' |
        FOLDERS=$scratch$'\n'$here$'\n'${HOME:-} NAMES=$private_names awk -f "$parts/redact.awk"
}

# Usage: set_result STEP VERDICT MICROSECONDS NOTE [DETAILS]
set_result() {
    [[ -n ${stage_of[$1]:-} ]] || steps+=("$1")
    stage_of[$1]=$stage verdict_of[$1]=$2 details_of[$1]=${5:-}
    local row
    printf -v row '%-8s %3d.%d s  %-36s  %.150s' "$2" $(($3 / 1000000)) $(($3 / 100000 % 10)) "$1" "$4"
    row_of[$1]=$row
}

read_report() {
    local line stage='' name='' verdict row='^(ok|FAILED|skipped|NOT RUN) +[0-9.]+ s  ([^ ]+( [^ ]+)*)'
    while IFS= read -r line; do
        if [[ $line == '== '* ]]; then
            name=${line#== } && name=${name% failed}
            details_of[$name]=$line
        elif [[ -n $name ]]; then
            [[ -z $line ]] || details_of[$name]+=$'\n'$line
        elif [[ $line == '-- '* ]]; then
            stage=${line#-- }
        elif [[ $line == 'run: '* ]]; then
            run_lines+=$line$'\n'
        elif [[ $line =~ $row ]]; then
            verdict=${BASH_REMATCH[1]} name=${BASH_REMATCH[2]}
            set_result "$name" "$verdict" 0 ''
            row_of[$name]=$line name=''
        fi
    done < <(tr -d '\r' <"$report")
}

# Usage: open_report FOLDER
open_report() {
    report=$1/gpu-check.txt resumes=false
    private_names="$HOSTNAME ${HOSTNAME%%.*} ${USER:-} $(id -un 2>/dev/null)"
    { mkdir -p -- "$1" && [[ -w $1 && ! -d $report ]]; } || refuse "cannot write $report"
    [[ -s $report ]] && ! $fresh || return 0
    [[ $(tr -d '\r' <"$report") == *$'\n'"results of: $identity"$'\n'* ]] || return 0
    resumes=true
    read_report
}

start_report() {
    if [[ -s $report ]] && ! $resumes; then
        $fresh || echo "gpu-check: $report is of another bundle or card"
        echo "gpu-check: starting afresh; the earlier report is now ${report%.txt}.old.txt"
        mv --backup=numbered -- "$report" "${report%.txt}.old.txt" || refuse "cannot move $report"
    fi
    run_lines+=$(redact <<<"run: $(date -u '+%F %T UTC'),$chosen; $(uname -srm), $(nproc) cores")$'\n'
    write_report unfinished || refuse "cannot write $report"
}

# Usage: tally STEP... Sets `totals` and `outcome`.
tally() {
    local name
    local -A count=([ok]=0 [FAILED]=0 [skipped]=0 [NOT RUN]=0)
    for name; do count[${verdict_of[$name]}]=$((${count[${verdict_of[$name]}]} + 1)); done
    totals="${count[ok]} ok, ${count[FAILED]} failed, ${count[skipped]} skipped, ${count[NOT RUN]} not run"
    outcome=passed
    [[ $totals == [1-9]*' 0 failed, '*' 0 not run' ]] || outcome=FAILED
}

# Usage: write_report [OUTCOME]. After every step, and by renaming, so that a kill loses nothing.
write_report() {
    local stage name totals outcome failures='' details=''
    local -A table=()
    for name in "${steps[@]}"; do
        table[${stage_of[$name]}]+=${row_of[$name]}$'\n'
        [[ -n ${details_of[$name]} ]] || continue
        if [[ ${verdict_of[$name]} == FAILED ]]; then
            failures+=$'\n'${details_of[$name]}$'\n'
        else
            details+=$'\n'${details_of[$name]}$'\n'
        fi
    done
    tally "${steps[@]}"
    {
        printf 'gpu-check %s: %s\n%s\nresults of: %s\n%s' \
            "${1:-$outcome}" "$totals" "$heading" "$identity" "$run_lines"
        for stage in "${stages[@]}"; do
            [[ -z ${table[$stage]:-} ]] || printf '\n-- %s\n%s' "$stage" "${table[$stage]}"
        done
        printf '%s%s' "$failures" "$details"
    } >"$report.new" && mv -f -- "$report.new" "$report"
}

# The report's first line counts all its steps. The status is that of the steps that were asked for.
finish_report() {
    local totals outcome
    write_report || refuse "cannot write $report"
    tally "${selected[@]}"
    ((kept == 0)) || echo "gpu-check: kept $kept earlier results; see --redo and --fresh in --help"
    if [[ ${verdict_of[doctor]:-} == FAILED ]]; then
        echo 'gpu-check: nothing else runs until doctor passes; the stage correctness tries it again'
    elif [[ $totals != *' 0 not run' ]]; then
        echo 'gpu-check: the same command goes on with the steps that were not run'
    fi
    echo "gpu-check $outcome: $totals, in $SECONDS s; the report is $report"
    [[ $outcome == passed ]]
}
