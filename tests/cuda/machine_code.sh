#!/usr/bin/env bash
# Usage: machine_code.sh PROGRAM
# Every fused kernel's sm_90 machine code uses the tensor cores and keeps nothing in local memory.
set -euo pipefail

command -v cuobjdump nvdisasm | wc -l | grep -qx 2 || { echo 'skipped: no cuobjdump or nvdisasm' && exit 77; }
cuobjdump --list-elf "$1" | grep sm_90 >/dev/null || { echo 'skipped: not built for sm_90' && exit 77; }

cuobjdump -sass -arch sm_90 "$1" | awk '
    /Function :/ { name = $3; if (name ~ /^fused_|_rollout_/) names[++count] = name }
    / HMMA\.16816\.F32\.BF16 / { products[name]++ }
    / (LDL|STL)[ .]/ { spills[name]++ }
    END {
        for (i = 1; i <= count; i++) {
            name = names[i]
            bad = !products[name] || spills[name]
            printf "%s %-45s %4d tensor products, %d local accesses\n", bad ? "FAILED" : "ok    ",
                name, products[name], spills[name]
            failures += bad
            kinds[name ~ /_update_/ ? "update" : name ~ /_resident_/ ? "resident" : "rollout"]
        }
        exit failures || !("update" in kinds && "resident" in kinds && "rollout" in kinds)
    }'
