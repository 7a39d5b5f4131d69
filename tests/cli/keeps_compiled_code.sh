#!/usr/bin/env bash
# The cache of compiled code saves work, and never changes a result.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

shows 'processes that start together compile once'
export XDG_CACHE_HOME=$PWD/cache CC=$PWD/counting-cc
# It also spares the test the optimiser's time.
printf '#!/bin/sh\necho >>"%s/count"\nexec "%s/quick-cc" "$@"\n' "$PWD" "$here" >"$CC"
chmod +x "$CC"
compiled() { equal "$(wc -l <count)" "$1"; }

# Usage: pays REWARD
pays() {
    echo 0 | exits 0 hotloop trace mine.c --actions -
    equal "$(jq .reward "$out" | tail -n 1)" "$1"
}

"$program" new-env mine.c
sed -i -e 's/^#include .*/&\n#include "pay.h"/' -e 's/hl_step(before .*, arrived)/hl_step(PAY, arrived)/' mine.c
echo '#define PAY 3' >pay.h
starters=()
for _ in 1 2 3 4; do
    hotloop train mine.c --dry-run >/dev/null &
    starters+=($!)
done
for starter in "${starters[@]}"; do wait "$starter"; done
pays 3
compiled 1

echo 'a change to a header is seen, and the old code is kept'
entry=$(find cache -type f ! -name '*.lock')
echo '#define PAY 4' >pay.h
pays 4
echo '#define PAY 3' >pay.h
pays 3
compiled 2

echo "an entry that is damaged, cut short or another source's is made again"
printf 'damage' | dd of="$entry" bs=1 seek=5000 conv=notrunc status=none
pays 3
truncate -s 2 "$entry"
pays 3
cp "$(find cache -type f ! -name '*.lock' ! -path "$entry")" "$entry"
pays 3
pays 3
compiled 5

echo 'a cache that cannot be written, or that others can write, is not used'
XDG_CACHE_HOME=$PWD/mine.c pays 3
chmod o+w cache/hotloop
pays 3
compiled 7
