# shellcheck shell=bash
# Reads and edits safetensors files as docs/run-folder.md describes them, with none of our code.

header_bytes() { echo $(($(od -An -N 8 -t u8 "$1"))); }

header() { head -c $((8 + $(header_bytes "$1"))) "$1" | tail -c +9; }

# Usage: span FILE NAME. Prints the tensor's first byte in the file, its size, and its type.
span() {
    header "$1" | jq -er --arg name "$2" --argjson start $((8 + $(header_bytes "$1"))) \
        '.[$name] | .data_offsets as [$a, $b] | "\($start + $a) \($b - $a) \(.dtype)"'
}

# Usage: tensor FILE NAME. Prints its numbers with a space between them.
tensor() {
    local at size type
    local -A formats=([I64]=d8 [F32]=f4 [F64]=f8)
    read -r at size type < <(span "$1" "$2")
    od -An -v -j "$at" -N "$size" -t "${formats[$type]}" "$1" | xargs
}

# Usage: same_tensors FILE SAVED [NAME...]. The file has those tensors of SAVED, or else all of them.
same_tensors() {
    local name at saved_at size
    local starts="[$((8 + $(header_bytes "$1"))), $((8 + $(header_bytes "$2")))]" places
    places=$({ header "$1"; header "$2"; } | jq -ser --argjson starts "$starts" --arg names "${*:3}" '
        . as [$file, $saved] | if $names == "" then $saved | del(.__metadata__) | keys else $names / " " end
        | .[] as $name | [$file[$name], $saved[$name]]
        | if map({dtype, shape}) | .[0] != .[1] then error("\($name) has another form") else . end
        | map(.data_offsets) as [[$a], [$b, $stop]] | "\($starts[0] + $a) \($starts[1] + $b) \($stop - $b) \($name)"')
    while read -r at saved_at size name; do
        cmp -i "$at:$saved_at" -n "$size" "$1" "$2" || fail "$name differs"
    done <<<"$places"
}

# Usage: little_endian BYTES INTEGER
little_endian() {
    local i
    for ((i = 0; i < $1; i++)); do printf '%b' "\\x$(printf %02x $(($2 >> 8 * i & 255)))"; done
}

# Usage: overwrite FILE OFFSET <BYTES
overwrite() { dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

# The checksum's digits are bytes 37 to 44. gzip ends its output with the same CRC-32, and a size.
seal() {
    tail -c +46 "$1" | gzip | tail -c 8 | od -An -N 4 -t x4 | tr -d ' \n' >"$1.sum"
    overwrite "$1" 37 <"$1.sum"
    rm "$1.sum"
}

# Usage: set_first FILE NAME BITS. Sets a tensor's first number; a real one is given as its bits.
set_first() {
    local at type
    read -r at _ type < <(span "$1" "$2")
    little_endian $((${type:1} / 8)) "$3" | overwrite "$1" "$at"
    seal "$1"
}

# Usage: with_header FILE FILTER >COPY
with_header() {
    local text
    text=$(header "$1" | jq -c "$2")
    little_endian 8 ${#text}
    printf %s "$text"
    tail -c +$((9 + $(header_bytes "$1"))) "$1"
}
