# shellcheck shell=bash disable=SC2034,SC2154 # gpu-check's parts share their variables
# A judge reads a step's `output`. It may change its `verdict` and `note`, and set the `details` that
# the report keeps. The output of a failed step is always kept.

# Prints the last value that a key has in the output's JSON.
field() {
    local pattern=".*\"$1\": \"?([^\",}]*)"
    [[ $output =~ $pattern ]] && echo "${BASH_REMATCH[1]}"
}

figure() {
    local value
    value=$(field "$1")
    if [[ $value =~ ^-?[0-9] ]]; then printf '%.4g' "$value"; else echo none; fi
}

judge_empty_list() { [[ $verdict == FAILED ]] || verdict=FAILED note='it listed nothing'; }

judge_first_line() { [[ $verdict != ok ]] || note=${output%%$'\n'*} details=$output; }

judge_last_line() { [[ $verdict != ok ]] || note=${output##*$'\n'} details=$output; }

judge_doctor() {
    local card=$'(^|\n)(cuda:[^\n]*)'
    [[ $verdict != skipped ]] || verdict=FAILED
    judge_last_line
    [[ $verdict != ok || ! $output =~ $card ]] || note=${BASH_REMATCH[2]}
}

judge_tests() { [[ $verdict != ok ]] || note=${output##*$'\n'}; }

judge_benchmark() {
    [[ $verdict == ok ]] || return
    note="$(figure value) $(field unit)" details=$output
    [[ $output != *'"mean_return"'* ]] || note+=", return $(figure mean_return)"
    [[ $output != *'"efficiency"'* ]] || note+=", efficiency $(figure efficiency) on $(field ranks)"
    [[ $output != *'"narrowed": {'* ]] || note+=", narrowed to $(field to)"
    [[ $output != *unperturbed* ]] || note+=", unperturbed $(figure unperturbed_value)"
    [[ $(figure value) != none ]] || verdict=FAILED note='it printed no figure'
}

judge_profile() { [[ $verdict != ok ]] || note="bottleneck $(field bottleneck)" details=$output; }

judge_comparison() {
    [[ $verdict == ok ]] || return
    note="$(figure ratio) times the peer's speed (target $(figure target))" details=$output
    [[ $(figure ratio) != none ]] || verdict=FAILED note='it printed no ratio'
}

judge_learning() {
    local last=${output##*$'\n'}
    [[ $last != 'return '* ]] || note="$last after $(figure seconds) s and $(figure steps) steps"
}

judge_sanitizer() {
    case $output in
    *'Device not supported'*) verdict=skipped note='compute-sanitizer does not support this device' ;;
    *"unrecognised option '--kernel-name'"*) verdict=skipped note='compute-sanitizer is older than 2023.3' ;;
    esac
}
