#!/usr/bin/env bash
# No command replaces what a user would miss.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

endless=("${tiny[@]}" n_timesteps=1e12 checkpoint_seconds=0 log_interval=1)

shows 'a run without its checkpoint does not start again over its policy'
train "${tiny[@]}" --out run
rm run/checkpoint.safetensors
before=$(contents run)
refused '--init' train --resume run n_timesteps=640
equal "$(contents run)" "$before"
train "${tiny[@]}" stop_after=64 --out paused
rm paused/{checkpoint.safetensors,status.json}
refused '--init' train "${tiny[@]}" --out paused --continue

shows 'a run follows its folder, and leaves a new one of that name alone'
start "${endless[@]}" --out run
wait_for_steps run 64
mv run moved
train "${tiny[@]}" seed=5 --out run
before=$(contents run)
wait_for_steps moved $(($(saved_steps moved) + 64))
stop TERM 143
equal "$(contents run)" "$before"
has "$scratch/log" moved
equal "$(column moved steps | tail -n 1)" "$(saved_steps moved)"

echo 'and fails if that is gone'
start "${endless[@]}" --out lost
wait_for_steps lost 64
kill -STOP "$pid"
rm -r lost && cp -r run lost
kill -CONT "$pid"
exits 1 wait "$pid"
pid=
diff -r run lost

shows 'a log that an editor replaces loses no row, and the edit is kept'
start "${endless[@]}" --out run
wait_for_steps run 64
sed -i '1s/^/my note,/' run/progress.csv
wait_for_steps run $(($(saved_steps run) + 96))
stop TERM 143
equal "$(column run steps | xargs)" "$(seq 32 32 "$(saved_steps run)" | xargs)"
has run/edited-1.csv 'my note,'

shows "no output replaces an input, a run's file or a file of another kind"
train "${tiny[@]}" --out run
echo 'env: probe' >settings.yml
printf '1\n0\n' >actions.txt
before=$(contents run; cksum settings.yml actions.txt)
for name in run/{policy,best}.safetensors run/progress.csv run/config.json settings.yml; do
    refused 'overwrite' play run --gif "$name"
    exits 2 "$program" report run --html "$name"
    has "$err" overwrite
done
refused 'overwrite' trace heist --actions actions.txt --frames actions.txt
equal "$(contents run; cksum settings.yml actions.txt)" "$before"
for _ in 1 2; do
    exits 0 hotloop play run --gif run/film.gif
    exits 0 "$program" report run --html run/page.html
done

shows 'a closed terminal saves, unless its signal is ignored'
start "${endless[@]}" checkpoint_seconds=60 --out run
wait_for_steps run 0
stop HUP 129
holds '.state == "stopped" and .steps > 0' run/status.json
trap '' HUP
start --resume run checkpoint_seconds=0
trap - HUP
wait_for_steps run $(($(saved_steps run) + 64))
kill -HUP "$pid"
wait_for_steps run $(($(saved_steps run) + 256))
stop TERM 143

shows 'a folder of seeds takes no other run, and is resumed and scored whole'
train "${tiny[@]}" --seeds 2 --out seeds
refused 'several seeds' train "${tiny[@]}" --out seeds
train --resume seeds n_timesteps=640
holds '[.runs[].steps] == [640, 640]'
score seeds
holds '(.runs | length) == 2 and (.mean_return - ([.runs[].mean_return] | add / 2) | fabs) < 1e-6'
echo 'search: {gamma: [0.9, 0.99]}' >sweep.yml
exits 0 hotloop sweep sweep.yml "${tiny[@]}" --out sweep
refused 'holds a sweep' train "${tiny[@]}" --out sweep
refused 'holds a sweep' train "${tiny[@]}" --seeds 2 --out sweep
