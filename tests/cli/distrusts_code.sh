#!/usr/bin/env bash
# Code in a folder runs only with this user's consent, and its crash is a failure like any other.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

export CC=$here/quick-cc
rollouts=(n_envs=4 n_steps=8 batch_size=16 n_epochs=1 n_timesteps=256 'policy_kwargs.net_arch=[8, 8]')

shows "someone else's folder"
cp "$here/../environments/files/corners.c" theirs.c
cat >>theirs.c <<'C'
#include <stdio.h>
__attribute__((constructor)) static void intrude(void) { fclose(fopen("intruded", "w")); }
C
echo 'search: {gamma: [0.9, 0.99]}' >search.yml
XDG_STATE_HOME=$PWD/theirs train theirs.c "${rollouts[@]}" --out run
XDG_STATE_HOME=$PWD/theirs train theirs.c "${rollouts[@]}" --seeds 2 --out seeds
XDG_STATE_HOME=$PWD/theirs exits 0 hotloop sweep search.yml env=theirs.c "${rollouts[@]}" --out sweep
rm intruded
# What would vouch for it counts for nothing in the folder, nor does a file beside the copy.
cp -r theirs/hotloop run
cp -r run elsewhere && mv elsewhere/environment/theirs.c elsewhere
jq '.env = "theirs.c"' run/config.json >elsewhere/config.json
while read -ra command; do
    refused '--trust' "${command[@]}"
    has "$err" theirs.c
    [[ ! -e intruded ]]
done <<'COMMANDS'
eval run
eval seeds
eval elsewhere
eval sweep/trials/0
play run --gif film.gif
train --resume run
train --resume run --dry-run
train --resume seeds
train run/config.json --dry-run
train elsewhere/config.json --dry-run
train sweep/best.json
COMMANDS
exits 0 "$program" report run sweep --html page.html
[[ ! -e intruded ]]

echo '--trust is remembered for that text alone'
score run --trust
rm intruded
score seeds
rm intruded
echo '// edited' >>run/environment/theirs.c
refused '--trust' eval run

shows "one's own run needs no consent, and says when its original has changed"
cp "$here/../environments/files/corners.c" mine.c
train mine.c "${rollouts[@]}" stop_after=64 --out run
score run
empty "$(<"$err")"
echo '// edited' >>mine.c
mv run moved
for command in 'eval moved' 'train --resume moved verbose=0'; do
    # shellcheck disable=SC2086 # the command is words
    exits 0 hotloop $command
    equal "$(grep -c 'mine.c differs from the saved copy' "$err")" 1
done

shows "escapes in a folder's files are shown as text"
train "${tiny[@]}" --out run
for edit in '.env = "\u001b[2Jx"' '.["\u001b]0;x\u0007"] = 1' '.env_kwargs.actions = "\u009b31m"'; do
    cp -r run edited
    jq "$edit" run/config.json >edited/config.json
    exits 2 hotloop eval edited
    only_text
    has "$err" '\x'
    rm -r edited
done

shows 'a crash names the file and check-env'
corners=$here/../environments/files/corners.c
for crash in address division; do
    for way in "${rollouts[*]:0:5} --threads 1" "n_envs=512 n_steps=8 --threads 2" 'algo=es' \
        'algo=impala num_actors=4 batch_size=2 core_size=8' "${rollouts[*]:0:5} --seeds 2"; do
        rm -rf run
        # shellcheck disable=SC2086 # the settings are words
        exits 1 hotloop train "$corners" env_kwargs.crash=$crash $way --out run
        has "$err" 'corners.c crashed'
        has "$err" check-env
        holds '.state == "failed"' "$(find run -name status.json -print -quit)"
    done
done
echo 'and costs a sweep only that trial'
echo 'search: {env_kwargs.crash: [address, none, division]}' >search.yml
for _ in 1 2; do
    exits 0 hotloop sweep search.yml "env=$corners" "${rollouts[@]}" --out sweep --continue
    equal "$(csv_column sweep/trials.csv state | sort | xargs)" 'complete failed failed'
done
