#!/usr/bin/env bash
# Recursion, large local arrays and large states in a C file, against a GPU thread's small stack.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

export CC=$here/quick-cc
rollouts=(n_envs=4 n_steps=8 batch_size=16 n_epochs=1 n_timesteps=64 'policy_kwargs.net_arch=[8, 8]')

# Usage: variant FILE DEFINITION...
variant() { { printf '#define %s\n' "${@:2}" && cat "$here/../environments/files/deep.c"; } >"$1"; }

# Usage: stack_check STATUS FILE [OPTION...]. Leaves that check alone in $out.
stack_check() {
    exits "$1" hotloop check-env --steps 5 --seconds 0.2 "${@:2}" --json
    exits 0 jq '.checks[] | select(.name == "stack")' <<<"$(<"$out")"
}

shows 'check-env finds recursion, and needs no GPU for it'
variant recursive.c RECURSION
variant loop.c LOOP
variant local.c 'LOCAL_BYTES 6000'
if [[ $device == cpu ]]; then
    echo 'a large state compiles, and needs no stack'
    variant large.c 'STATE_BYTES 16000'
    stack_check 0 large.c
    [[ $(jq -r .status "$out") != skipped ]] || exit 77
    holds '.status == "ok" and (.note | test("^no recursion, and no large local array"))'

    echo 'a recursion does'
    stack_check 0 recursive.c
    holds '.status == "ok" and (.note | test("recursion in shuffle"))'
    stack_check 0 recursive.c cards=1000
    holds '.status == "warning"'
    stack_check 1 recursive.c cards=8000 --seconds 1
    holds '.status == "failed" and (.note | test("recursion in .shuffle. of recursive.c is too deep"))'
    exits 1 hotloop check-env recursive.c cards=-1
    has "$err" 'a recursion that never ends'
    variant mutual.c MUTUAL 'HL_STACK_BYTES 2048'
    stack_check 0 mutual.c cards=1000
    holds '.status == "warning" and (.note | test("recursion in .shuffle.*more than HL_STACK_BYTES"))'
    exit 0
fi

echo 'the plan has a stack only for the files that need one'
train loop.c "${rollouts[@]}" --dry-run
holds '.stack_bytes == 0'
plain=$(jq .memory_bytes "$out")
variant given.c RECURSION 'HL_STACK_BYTES (9 * 1024)'
train given.c "${rollouts[@]}" --dry-run
holds ".stack_bytes > 0 and .memory_bytes == $plain + .stack_bytes"
threads=$(jq '.stack_bytes / 8192' "$out")
[[ $program != *-emulated ]] || equal "$threads" $((2 * 2048))
train local.c "${rollouts[@]}" --dry-run
near "$(jq ".stack_bytes / $threads + 1024" "$out")" 6100 100

echo 'a deeper recursion gets more, at least its return addresses and draws'
train recursive.c "${rollouts[@]}" --dry-run
holds ".stack_bytes / $threads + 1024 | . >= 16384 and . < 24000"
train recursive.c "${rollouts[@]}" env_kwargs.cards=2000 --dry-run
holds ".stack_bytes / $threads >= 2000 * 24"
exits 0 hotloop train recursive.c "${rollouts[@]}" --dry-run
has "$out" 'for each thread, for the recursion in shuffle'

echo 'it trains, and gives what the CPU does'
train recursive.c "${rollouts[@]}" env_kwargs.cards=200 --out run
holds '.path == "fused"'
yes 1 | head -n 5 >actions || true
exits 0 hotloop trace recursive.c cards=200 --actions actions
equal "$(<"$out")" "$(hotloop trace recursive.c cards=200 --actions actions --device cpu)"

echo 'one that is too deep, or never ends, is refused before training'
for cards in 40000 -1; do
    refused "recursion in 'shuffle' of recursive.c is too deep" train recursive.c env_kwargs.cards=$cards
done
if [[ $program == *-emulated ]]; then
    export HOTLOOP_EMULATOR_MEMORY_MIB=32
    refused "recursion in 'shuffle': not enough memory" train recursive.c "${rollouts[@]}"
    refused "recursion in 'shuffle': not enough memory" trace recursive.c --actions actions
    unset HOTLOOP_EMULATOR_MEMORY_MIB
fi

shows 'a large state stays in global memory, and gives the episodes of the general path'
variant large.c 'STATE_BYTES 16000'
# With no learning, both paths draw the same actions. Five instances leave most of a warp idle.
same=(large.c "${rollouts[@]}" n_envs=5 batch_size=20 n_timesteps=120 learning_rate=0 seed=1)
train "${same[@]}" --out fused
holds '.path == "fused"'
train "${same[@]}" path=general --out general
equal "$(column fused mean_return)" "$(column general mean_return)"
if [[ $program == *-emulated ]]; then
    # A copy of the state on each thread's stack would take 58 MiB.
    HOTLOOP_EMULATOR_MEMORY_MIB=16 train "${same[@]}" --out small
fi
