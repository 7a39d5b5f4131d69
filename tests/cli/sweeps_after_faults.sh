#!/usr/bin/env bash
# Pruning, and a sweep that is paused, killed or damaged.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/studies.sh
source "$here/studies.sh"

study=(sweep-cartpole n_timesteps=4096 'policy_kwargs.net_arch=[16, 16]' n_eval_episodes=3)

shows 'the median rule, worked out again from the table'
sweep "${study[@]}" --trials 16 --out whole
holds '.pruned > 0 and .complete >= 8 and .parallel == 4 and .best.score > 60'
jq -Rn '[inputs | split(",")] | .[0] as $names | ($names | index("stage_1")) as $at |
    .[1:] | map({state: .[1], scores: (.[$at:$at + 4] | map(select(. != "") | tonumber))})' \
    whole/trials.csv >table.json
# shellcheck disable=SC2016 # jq's variables
holds 'def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
    . as $all | to_entries | all(.value as $trial |
        ($all[:.key - .key % 4] | map(select(.state == "complete").scores)) as $before |
        ([range(3) | . as $stage | select(($before | length >= 5) and
            ($trial.scores[:$stage + 1] | max) < ($before | map(.[$stage]) | median))][0]) as $cut |
        [$trial.state, ($trial.scores | length)] ==
            if $cut then ["pruned", $cut + 1] else ["complete", 4] end)' table.json
exits 1 grep 'pruned.*,4096,' whole/trials.csv
sweep "${study[@]}" sweep.pruner=none --trials 12 --out unpruned
holds '.complete == 12'

echo 'more trials, and more threads'
sweep "${study[@]}" --trials 8 --out grown --threads 2
refused 'already holds a sweep' sweep "${study[@]}" --out grown
refused 'n_timesteps' sweep "${study[@]}" n_timesteps=8192 --out grown --continue
sweep "${study[@]}" --trials 16 --out grown --continue
same_studies whole grown

echo 'signals lose no finished trial, and the journal only grows'
ended() { grep -cs '"state"' killed/journal.jsonl || true; }
for ending in 'KILL 137 2' 'INT 130 6' 'KILL 137 9'; do
    read -r signal status count <<<"$ending"
    "$program" sweep "${study[@]}" --device cpu --threads 1 --trials 1000 --out killed --continue &>log &
    pid=$!
    until (($(ended) + 0 >= count)); do
        kill -0 "$pid" || fail 'the sweep ended early'
        sleep 0.005
    done
    stop "$signal" "$status"
    [[ ! -e before ]] || cmp -n "$(stat -c %s before)" before killed/journal.jsonl
    cp killed/journal.jsonl before
done
printf '{"trial": 3, "sta' >>killed/journal.jsonl
sweep "${study[@]}" --trials 16 --out killed --continue
equal "$(head -n 17 killed/trials.csv | cut -d , -f 1-12)" "$(cut -d , -f 1-12 whole/trials.csv)"
empty "$(grep '"state"' killed/journal.jsonl | jq .trial | sort | uniq -d)"

echo 'a trial whose folder a crash damaged starts again'
sweep "${study[@]}" stop_after=1024 --trials 4 --out paused
holds '.state == "stopped" and .best == null'
truncate -s 100 paused/trials/1/checkpoint.safetensors
sweep "${study[@]}" --trials 16 --out paused --continue
same_studies whole paused

echo 'so do trials whose last lines a power cut took from the journal'
for lines in 0 9; do
    rm -rf cut && cp -r whole cut
    head -n $lines whole/journal.jsonl >cut/journal.jsonl
    sweep "${study[@]}" --trials 16 --out cut --continue
    same_studies whole cut
done

echo 'a trial that was killed between the score that prunes it and its ending is pruned'
lines=$(grep -n -m 1 '"pruned"' whole/journal.jsonl | cut -d : -f 1)
number=$(sed -n "${lines}p" whole/journal.jsonl | jq .trial)
for saved in true false; do
    rm -rf cut && cp -r whole cut
    head -n $((lines - 1)) whole/journal.jsonl >cut/journal.jsonl
    $saved || rm "cut/trials/$number/"{*.safetensors,status.json}
    sweep "${study[@]}" --trials 16 --out cut --continue
    same_studies whole cut
    same_runs {whole,cut}/trials/"$number"
done

echo 'a damaged journal is refused with its line, and kept'
sed -i '5s/{/?/' paused/journal.jsonl
cp paused/journal.jsonl before
refused 'journal.jsonl, line 5' sweep "${study[@]}" --out paused --continue
cmp before paused/journal.jsonl

shows 'a released journal opens whole'
cp -r "$here/../saved/1-sweep" study
sweep study/sweep.yml --trials 18 --out study --continue
equal "$(head -n 17 study/trials.csv)" "$(<"$here/../saved/1-sweep/trials.csv")"
holds '.complete + .pruned == 18'
