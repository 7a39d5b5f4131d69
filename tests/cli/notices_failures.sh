#!/usr/bin/env bash
# The checks of lib.sh fail on planted failures, also on those that bash itself ignores.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

# Usage: verdict STATUS LINE. Of a test that has this line, and then one that succeeds.
verdict() {
    printf 'source %q\n%s\ntrue\n' "$here/lib.sh" "$2" >planted.sh
    exits "$1" bash planted.sh "$program" "$device"
}

shows 'each line on the left fails a test, and its counterpart on the right passes'
echo '{"list": [1, 2], "name": "x"}' >a.json
mkdir run && printf 'steps,fps\n1,2\n' >run/progress.csv
while IFS=@ read -r wrong right; do
    echo "$wrong"
    verdict 1 "$wrong"
    verdict 0 "$right"
done <<'END'
equal "$(echo 1; false)" "$(echo 1; false)"     @ equal "$(echo 1; false || true)" 1
equal "x$(column run absent)" x                 @ equal "x$(column run steps)" x1
equal "$(false | wc -l)" 0                      @ equal "$(true | wc -l)" 0
equal "$(<absent)" "$(<absent)"                 @ equal "$(<a.json)" "$(<a.json)"
equal "$(jq .a a.json)" "$(jq .a a.json)"       @ equal "$(jq .list a.json)" "$(jq .list a.json)"
empty "$(ls absent)"                            @ empty "$(find run -name absent)"
empty x                                         @ empty ''
for name in $(false); do false; done            @ for name in $(true); do false; done
cat <(false)                                    @ cat <(true)
exits 0 false && true                           @ exits 1 false && true
equal "$(echo 1; false)" 1; exit 77             @ exit 0
has a.json ''                                   @ has a.json name
holds '.list[] == 2' a.json                     @ holds '.list[] > 0' a.json
holds '.list[] | select(. == 3) | true' a.json  @ holds '.list[] | select(. == 2) | true' a.json
holds '.list | length' a.json                   @ holds '.list | length == 2' a.json
near nan 1 0.1                                  @ near 1.05 1 0.1
near '5, 1' 1 0.1                               @ near '5 - 4' 1 0.1
no_match name a.json                            @ no_match other a.json
only_text                                       @ exits 0 echo text; only_text
exits 0 printf '\e'; only_text                  @ exits 0 printf '\t'; only_text
END

echo 'a failure names its line, and a skipped test stays one'
# shellcheck disable=SC2016 # for that test
verdict 1 'empty "$(false)"'
has "$err" 'FAILED at planted.sh:2'
verdict 77 'exit 77'
