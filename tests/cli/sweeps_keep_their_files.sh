#!/usr/bin/env bash
# One copy of each file serves a whole sweep, and the sweep's folder can be moved.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/studies.sh
source "$here/studies.sh"

export CC=$here/quick-cc
short=(n_envs=2 n_steps=8 batch_size=16 n_epochs=1 n_timesteps=32 n_eval_episodes=1
    'policy_kwargs.net_arch=[4]' sweep.stages=1 sweep.parallel=1)
gammas='search.gamma={linear: [0.5, 1]}'
scores() { trials "$1" score | paste -s -d ' '; }

# Usage: write_table FILE BYTES. One float, as printf spells its four bytes.
write_table() {
    printf '\x93NUMPY\x01\x00\x76\x00%-117s\n%b' \
        "{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }" "$2" >"$1"
}
one='\x00\x00\x80\x3f' two='\x00\x00\x00\x40'

# Usage: write_env FOLDER WAGE. An episode is one step, which pays the wage times the table's number.
write_env() {
    mkdir -p "$1"
    echo "#define WAGE $2" >"$1/wage.h"
    write_table "$1/factor.npy" "$one"
    cat >"$1/pay.c" <<'END'
#include "hotloop/env.h"
#include "wage.h"
typedef struct { HlTable factor; } Options;
HL_OPTIONS(HL_OPTION(Options, TABLE, factor, "factor.npy", 1, 1, "Of the wage"))
typedef struct { int32_t unused; } State;
HL_FN void describe(const Options *o, HlSpec *spec) { spec->observation_shape[0] = 1; hl_add_choice(spec, 2); }
HL_FN void reset(const Options *o, State *s, HlRng *rng) { s->unused = 0; }
HL_FN HlStep step(const Options *o, State *s, const HlAction *a, HlRng *rng) { return hl_step(WAGE * o->factor.values[0], true); }
HL_FN void observe(const Options *o, const State *s, float *seen) { seen[0] = 0; }
END
}

# Usage: while_sweeping EDIT ARGUMENT... Runs the command EDIT between the first wave and the second.
# The sweep waits to say that trial 0 has ended, since the pipe to which it says so is full.
while_sweeping() {
    mkfifo pipe
    exec 3<>pipe
    dd if=/dev/zero of=pipe bs=1 oflag=nonblock 2>/dev/null || true
    "$program" sweep --device cpu --threads 1 "${@:2}" --out study >/dev/null 2>pipe &
    pid=$!
    until grep -qs '"state"' study/journal.jsonl; do
        kill -0 "$pid" || fail 'the sweep ended early'
        sleep 0.01
    done
    equal "$(grep -c '"point"' study/journal.jsonl)" 1
    "$1"
    dd of=/dev/null bs=4096 count=1 <&3 2>/dev/null
    wait "$pid"
    pid=
    exec 3<&-
}

shows 'a C file, its header and its table are edited during a sweep'
write_env work 3
study=("${short[@]}" "$gammas" env=work/pay.c)
edit_env() { write_env work 7 && write_table work/factor.npy "$two"; }
while_sweeping edit_env "${study[@]}" --trials 3
equal "$(scores study)" '3 3 3'

echo '--continue refuses each change, and loses nothing'
before=$(cksum study/journal.jsonl study/environment/*)
write_env work 7
refused 'work/pay.c has changed' sweep "${study[@]}" --trials 4 --out study --continue
write_env work 3 && write_table work/factor.npy "$two"
refused 'work/factor.npy has changed' sweep "${study[@]}" --trials 4 --out study --continue
equal "$(cksum study/journal.jsonl study/environment/*)" "$before"
cp study/environment/* work
sweep "${study[@]}" --trials 4 --out study --continue

echo 'the sweep and the originals move'
mkdir far && mv study work far
holds '[.. | strings | select(startswith("/"))] == []' far/study/best.json
sweep "${study[@]}" "env=$PWD/far/work/pay.c" --trials 5 --out "$PWD/far/study" --continue
equal "$(scores far/study)" '3 3 3 3 3'
holds '.env == "environment/pay.c" and .env_kwargs.factor == "environment/factor.npy"' far/study/best.json
exits 0 "$program" report far/study --html page.html --json
holds '.sweeps[0].complete == 5 and .runs == 1'

echo "a sweep without copies of its own is held against its trials'"
rm -r far/study/environment
write_env work 7
refused 'has changed since trial 0' sweep "${study[@]}" --trials 6 --out far/study --continue
[[ ! -e far/study/environment ]]
write_env work 3
sweep "${study[@]}" --trials 6 --out far/study --continue
equal "$(scores far/study)" '3 3 3 3 3 3'

echo 'best.json needs neither the originals nor the trials'
mv far/study moved && mv moved/trials/0/policy.safetensors best && rm -r far work moved/trials
train moved/best.json --out final
cmp best final/policy.safetensors

shows 'a search over C files of one name, and over tables'
write_env a 3 && write_env b 5 && write_table a/double.npy "$two"
study=("${short[@]}" 'search.env=[a/pay.c, b/pay.c]' 'search.env_kwargs.factor=[a/factor.npy, a/double.npy]')
edit_choices() { write_env a 7 && write_env b 7 && write_table a/double.npy "$one"; }
while_sweeping edit_choices "${study[@]}"
equal "$(trials study score | sort -n | paste -s -d ' ')" '3 5 6 10'
train study/best.json --out final
score final
holds '.mean_return == 10'
write_env a 3 && write_table a/double.npy "$two"
refused 'b/pay.c has changed' sweep "${study[@]}" --out study --continue
rm b/pay.c
refused 'b/pay.c' sweep "${study[@]}" --out study --continue

shows 'a price file'
write_prices() {
    echo time,open,high,low,close,volume
    seq 400 | awk -v swing="$1" '{ p = 100 + swing * ($1 % 7); print 1600000000 + 86400 * $1 "," p "," p "," p "," p ",1" }'
} >prices.csv
write_prices 1
study=("${short[@]}" "$gammas" env=market env_kwargs.csv=prices.csv --trials 2)
edit_prices() { write_prices 2; }
while_sweeping edit_prices "${study[@]}"
cmp study/trials/{0,1}/environment/prices.bars
refused 'prices.csv has changed' sweep "${study[@]}" --out study --continue
mv study moved && rm prices.csv
train moved/best.json --out final
cmp {moved/trials/0,final}/environment/prices.bars

shows 'a cartridge'
cp "$cartridges/catch.bin" game.bin
study=("${short[@]}" "$gammas" env=atari "${catch[@]}" env_kwargs.rom=game.bin env_kwargs.max_episode_steps=40
    n_timesteps=16 --trials 2)
edit_rom() { printf x | dd of=game.bin bs=1 seek=2000 conv=notrunc 2>/dev/null; }
while_sweeping edit_rom "${study[@]}"
cmp "$cartridges/catch.bin" study/trials/1/environment/rom.bin
refused 'game.bin has changed' sweep "${study[@]}" --out study --continue

shows 'the policy that trials start from'
train "${tiny[@]}" --out start
train "${tiny[@]}" --seed 1 --out other
study=("${tiny[@]}" learning_rate=0 "$gammas" sweep.parallel=1 "init=$PWD/start" --trials 2)
sweep "${study[@]}" --out undisturbed
echo 'a trial that is paused and moved goes on, and does not start again and pause again'
sweep "${study[@]}" stop_after=64 --trials 1 --out paused
holds '.state == "stopped"'
mv paused elsewhere
sweep "${study[@]}" stop_after=64 --trials 1 --out elsewhere --continue
holds '.complete == 1'
echo 'it is replaced during the sweep'
replace_policy() { cp other/policy.safetensors start; }
while_sweeping replace_policy "${study[@]}"
cmp {undisturbed,study}/trials/1/policy.safetensors
refused 'start/policy.safetensors has changed' sweep "${study[@]}" --out study --continue
mv study moved && rm -r start
train moved/best.json --out final
cmp "moved/trials/$(jq -s 'map(select(.state)) | max_by([.score, -.trial]).trial' moved/journal.jsonl)/policy.safetensors" final/policy.safetensors
