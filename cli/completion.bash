# shellcheck shell=bash
# Bash completion for hotloop. Every word comes from the program's own --help and `list`.

# Usage: _hotloop_names ARGUMENT... Prints the first word of each entry that the program lists.
_hotloop_names() { "$program" "$@" 2>/dev/null | sed -nE 's/^  ([^ ]+).*/\1/p'; }

# Usage: _hotloop_section NAME. Prints the names under that heading of `hotloop list`.
_hotloop_section() { "$program" list 2>/dev/null | sed -nE "/^$1:/,/^\$/ s/^  ([^ ]+).*/\1/p"; }

# Usage: _hotloop_offer < WORDS. Keeps those that begin as the word at hand does.
_hotloop_offer() {
    local word
    while IFS= read -r word; do [[ $word != "$current"* ]] || COMPREPLY+=("$word"); done
}

# Usage: _hotloop_paths -f|-d
_hotloop_paths() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$1" -- "$current")
    compopt -o filenames 2>/dev/null || true
}

# Usage: _hotloop_kind KIND, where that is what --help calls a value or an operand.
_hotloop_kind() {
    case $1 in
    DEVICE) _hotloop_offer < <(printf '%s\n' auto cpu cuda) ;;
    WHICH) _hotloop_offer < <(printf '%s\n' last best) && _hotloop_paths -f ;;
    DIR) _hotloop_paths -d ;;
    A) _hotloop_offer < <(printf '%s\n' random greedy minimax:4 human) && _hotloop_paths -d ;;
    FILE*) _hotloop_paths -f ;;
    ENV) _hotloop_offer < <(_hotloop_section environments) && _hotloop_paths -f ;;
    CONFIG) _hotloop_offer < <(_hotloop_section samples) && _hotloop_kind ENV ;;
    NAME)
        case $command in
        list) _hotloop_offer < <(_hotloop_names list) ;;
        bench) _hotloop_offer < <("$program" bench --list 2>/dev/null | cut -d ' ' -f 1) ;;
        *) _hotloop_offer < <(_hotloop_section environments) ;;
        esac
        ;;
    esac
}

# Usage: _hotloop_keys NAME... Offers the options of those algorithms or environments.
_hotloop_keys() {
    local name
    _hotloop_offer < <(for name; do _hotloop_names list "$name"; done | sed 's/$/=/' | sort -u)
    ((${#COMPREPLY[@]} == 0)) || compopt -o nospace 2>/dev/null || true
}

# Usage: _hotloop_value_of FLAG. Prints what --help calls its value, if it takes one.
_hotloop_value_of() {
    local line
    while IFS= read -r line; do
        [[ ! $line =~ ^"  $1 "([A-Z][A-Za-z.]*)" " ]] || echo "${BASH_REMATCH[1]}"
    done <<<"$help"
}

# Sets `operand` to the first word before the one at hand that is no flag, setting or value.
_hotloop_find_operand() {
    local i word before
    for ((i = 2; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]} before=${COMP_WORDS[i - 1]}
        [[ $word != [-=:]* && $before != [=:] && ${COMP_WORDS[i + 1]} != = ]] || continue
        [[ -n $(_hotloop_value_of "$before") ]] || { operand=$word && return; }
    done
}

_hotloop() {
    local program=${1/#\~\//$HOME/} command=${COMP_WORDS[1]} help usage kind operand='' algorithms
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} joined=false
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help && $COMP_CWORD == 2 ]]; then
        _hotloop_offer < <(_hotloop_names --help && printf '%s\n' --help --version)
        return 0
    fi
    help=$("$program" help "$command" 2>/dev/null) || return 0
    usage=${help%%$'\n'*}

    # Bash makes three words of --device=cpu, and of KEY=VALUE.
    if [[ $current == = ]]; then
        current='' joined=true
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]} joined=true
    fi
    kind=$(_hotloop_value_of "$previous")
    _hotloop_find_operand
    [[ " ${COMP_WORDS[*]} " != *' --resume '* ]] || operand=resumed

    if [[ -n $kind ]]; then
        _hotloop_kind "$kind"
    elif $joined; then
        case $previous in
        env | game) _hotloop_kind ENV ;;
        algo) _hotloop_offer < <(_hotloop_section algorithms) ;;
        *date_format) _hotloop_offer < <(printf '%s\n' dmy mdy ymd serial s ms us ns) ;;
        *splits) _hotloop_offer < <(printf '%s\n' adjust marked raw) ;;
        *decimal) _hotloop_offer < <(printf '%s\n' point comma) ;;
        *) _hotloop_paths -f ;;
        esac
    elif [[ $current == -* ]]; then
        _hotloop_offer < <(_hotloop_names help "$command")
    elif [[ -z $operand || $command == match || $usage == *'[NAME ...]'* || $usage == *'DIR ...'* ]]; then
        read -r _ _ _ kind _ <<<"${usage//[][]/}"
        _hotloop_kind "$kind"
    elif [[ $command == data ]]; then
        _hotloop_offer < <(grep -oE '[a-z_]+=' <<<"$usage")
        compopt -o nospace 2>/dev/null || true
    elif [[ $usage == *KEY=VALUE* ]]; then
        mapfile -t algorithms < <(_hotloop_section algorithms)
        [[ $command != sweep ]] || algorithms+=(sweep)
        _hotloop_keys "${algorithms[@]}"
    elif [[ $usage == *OPTION=VALUE* && $operand != *.c ]]; then
        _hotloop_keys "$operand"
    fi
    return 0
}

complete -F _hotloop hotloop
