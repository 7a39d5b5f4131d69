#!/usr/bin/env bash
# report: what the page draws, that it stays small, and that no input breaks it or is lost to it.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

report() { exits 0 "$program" report "$@" --html page.html --json; }
lacks() { [[ $(<"$1") != *"$2"* ]] || fail "'$2' is in $1"; }
small() { (($(wc -c <page.html) < $1)) || fail "the page has $(wc -c <page.html) bytes"; }

# Usage: not_reported TEXT ARGUMENT... An earlier page must stay as it was.
not_reported() {
    echo '<!DOCTYPE html>' >page.html
    exits 2 "$program" report --html page.html "${@:2}"
    has "$err" "$1"
    equal "$(<page.html)" '<!DOCTYPE html>'
}

# Usage: invent FOLDER SEED RATE < PROGRESS.CSV
invent() {
    mkdir -p "$1" && cat >"$1/progress.csv"
    echo "{\"algo\": \"next\", \"env\": \"game\", \"seed\": $2, \"net\": {\"rate\": $3}}" >"$1/config.json"
}

# Usage: drawn CAPTION GROUP PATH. Prints "x y" for each point of the paths of that class in the
# group of that class. It reads them as a person would, from the labels of the axes.
drawn() {
    awk -v caption="aria-label=\"$1" -v group="<g class=\"$2" -v path="path class=\"$3\"" '
        function number(label) { return label * (label ~ /K/ ? 1e3 : label ~ /M/ ? 1e6 : 1) }
        function read_off(axis, at) {
            return value[axis, 1] + (at - place[axis, 1]) * (value[axis, n[axis]] - value[axis, 1]) \
                / (place[axis, n[axis]] - place[axis, 1])
        }
        /aria-label/ { inside = index($0, caption) }
        !inside { next }
        {
            count = split($0, tags, "<")
            for (i = 1; i <= count; i++) {
                split(tags[i], parts, "\"")
                if (tags[i] ~ /^text/) {
                    axis = parts[2]
                    place[axis, ++n[axis]] = 10 * parts[4]
                    value[axis, n[axis]] = number(substr(tags[i], index(tags[i], ">") + 1))
                }
                if (index($0, group) != 1 || index(tags[i], path) != 1) continue
                relative = gsub(/l/, "", parts[4])
                gsub(/M|h0/, " ", parts[4])
                steps = split(parts[4], moves, " ")
                for (k = 1; k < steps; k += 2) {
                    x = moves[k] + (relative && k > 1 ? x : 0)
                    y = moves[k + 1] + (relative && k > 1 ? y : 0)
                    print read_off("x", x), read_off("y", y)
                }
            }
        }' page.html | jq -s '[range(0; length; 2) as $i | {x: .[$i], y: .[$i + 1]}]' >points
}

# Usage: follows FORMULA TOLERANCE. Of the latest `drawn`; a unit of the plot is a thousandth.
follows() { holds "length > 1 and all(.y - ($1) | fabs <= $2)" points; }

# Usage: line_rows SLOPE ROWS. The return rises by SLOPE in 100 steps, which take 2 seconds.
line_rows() {
    echo steps,seconds,mean_return,arena/elo,eval/mean_reward,fixed
    seq "$2" | awk -v slope="$1" '{
        print 100 * $1 "," 2 * $1 "," slope * $1 "," (-slope * $1) "," ($1 % 10 ? "" : 7 * $1) ",3" }'
}

shows 'a group is the mean over its seeds, in a band from the lowest to the highest'
line_rows 1 50 | invent seeds/seed-1 1 0.5
line_rows 2 50 | invent seeds/seed-2 2 0.5
line_rows 6 50 | invent seeds/seed-10 10 0.5
line_rows 5 40 | invent other 1 0.25
report seeds/ other seeds/seed-2
holds '.runs == 4 and (.groups | map(.name)) == ["seeds", "other"] and .differing == ["net.rate"]'
holds '.groups[0] | (.runs | map(.seed)) == [1, 2, 10] and .mean_return == 150
    and (.std_return - (35000 / 3 | sqrt) | fabs) < 1e-9'
holds ".bytes == $(wc -c <page.html)"
has page.html '<tr><th>net.rate</th><td>0.5</td><td>0.25</td></tr>'
drawn 'Mean return on game, by steps' 'group g0' line
follows '3 * .x / 100' 1
holds 'length == 50' points
drawn 'Mean return on game, by steps' 'group g0' band
holds 'length == 100 and (.[:50] | all(.y - 6 * .x / 100 | fabs < 1))
    and (.[50:] | all(.y - .x / 100 | fabs < 1))' points
drawn 'Mean return on game, by wall time' 'group g1' line
follows '5 * .x / 2' 1
echo 'evaluations, columns of any name, and the rate'
drawn 'Mean return in evaluation on game, by steps' 'group g0' marks
follows '7 * .x / 100' 1
drawn 'arena/elo by steps' 'group g0' line
follows '-3 * .x / 100' 1
drawn 'Steps a second of one run by steps' 'group g1' line
follows 50 0.2
has page.html '<code>fixed</code> at 3'
echo 'it needs nothing from outside'
exits 1 grep -iE '<script|<link|<img|src=|href=|url\(|@import' page.html

echo 'seeds with rows at other steps, or that end early'
line_rows 1 50 | awk 'NR <= 2 || NR % 7 == 2' | invent uneven/seed-0 0 1
line_rows 3 25 | invent uneven/seed-1 1 1
report uneven
drawn 'Mean return on game, by steps' 'group g0' line
follows '2 * .x / 100' 0.3
near "$(jq 'last.x' points)" 2500 10
drawn 'Mean return on game, by steps' 'group g0' 'line partial'
holds '.[1:] | length == 4 and all(.y - .x / 100 | fabs < 0.3)' points
line_rows 3 49 | invent uneven/seed-1 1 1
report uneven
drawn 'Mean return on game, by wall time' 'group g0' line
follows .x 0.5
drawn 'Mean return on game, by wall time' 'group g0' 'line partial'
holds '. == []' points

echo "a table that was saved again gives the same page"
report other
mv page.html clean.html && mv other/progress.csv clean.csv
while read -r edit; do
    sed -E "$edit" clean.csv >other/progress.csv
    report other
    cmp clean.html page.html
done <<'EDITS'
1s/^/\xef\xbb\xbf/; s/$/\r/; 3s/^/,,,\r\n/
y/,/;/; 2,$s/;/,0;/2
s/,/\t/g; 1s/steps\tseconds\tmean_return/Steps\tSECONDS\tMean Return/
s/[^,]+/"&"/g
1s/^/,Unnamed: 0,/; 2,$s/^([0-9]+)/7,7,\1.0/
s/^([^,]*),(.*),([^,]*)$/\3,\2,\1/
1s/^/My best run; do not delete\n\n/
1s/$/,notes/; 2,$s/$/,tried 2 GPUs/
1s/$/,notes/; 2,$s/$/,"a ""fast"" one,\nthen 2"/
$s/$/\n4100,8/; $s/$/\x00\x00/
EDITS
while IFS='|' read -r edit message; do
    sed -E "$edit" clean.csv >other/progress.csv
    not_reported "other/progress.csv: $message" other
    has "$err" 'mend the file'
done <<'EDITS'
5s/,20,/,soon,/|line 5: 'soon' is not a number
2s/,5,/,soon,/|line 3: column 3 has a number here, and words above
5s/^400/200/|line 5: its steps are not above
y/,/;/; 11s/^1000/1.000/|line 11: write the steps '1.000' without a thousands separator
1d|line 1: it lacks steps or seconds
EDITS

shows 'a long log gives a small page that keeps its spikes and its last value'
{
    echo steps,seconds,mean_return,loss
    seq 200000 | awk '{ print $1 "," $1 / 2000 "," $1 / 1000 "," ($1 == 123457 ? 900 : $1 == 7 ? -400 : 1) }'
} | invent long 0 1
report long
small 40000
holds '.groups[0].runs[0] | .rows == 200000 and .steps == 200000 and .mean_return == 200'
drawn 'Mean return on game, by steps' 'group g0' line
follows '.x / 1000' 0.5
holds 'length >= 128' points
drawn 'loss by steps' 'group g0' band
holds '(max_by(.y) | (.y - 900 | fabs) < 4 and (.x - 123457 | fabs) < 3000)
    and (min_by(.y).y + 400 | fabs) < 4' points

shows 'real runs, with and without a profile'
train "${tiny[@]}" --seeds 2 --out seeds
mean=$(jq .mean_return "$out")
train "${tiny[@]}" --seed 7 --out alone
train "${tiny[@]}" gamma=0.5 --profile --out profiled
before=$(contents profiled)
report seeds
near "$(jq '.groups[0].mean_return' "$out")" "$mean" 1e-5
has page.html 'hotloop train seeds/seed-0/config.json max_seconds=10 --profile'
report seeds alone profiled
holds '(.groups | map(.runs | length)) == [3, 1] and .differing == ["gamma"]'
has page.html "$(jq -r .advice profiled/profile.json)"
near "$(sed -nE 's|.*<th>fused</th>.*>([0-9.]+)%</td>.*|\1|p' page.html)" \
    "100 * $(jq .shares.fused profiled/profile.json)" 0.051
has page.html 'aria-label="train/value_loss by steps"'
equal "$(contents profiled)" "$before"

echo 'bad input'
not_reported 'nowhere does not exist' nowhere
not_reported 'alone/config.json is a file' alone/config.json
not_reported '. holds no run' alone .
exits 2 "$program" report alone
has "$err" '--html report.html'
not_reported 'seeds is a folder' alone --html seeds
not_reported 'there is no folder missing' alone --html missing/page.html
ln -s profiled/policy.safetensors link.html
for path in profiled/progress.csv profiled/best.safetensors alone/../profiled/config.json link.html; do
    not_reported "could overwrite a run's own file" alone --html $path
done
equal "$(contents profiled)" "$before"
exits 0 "$program" report profiled --html profiled/report.html
for file in config.json status.json profile.json; do
    for text in '{"algo": ' '{"algo": 1, "state": 1, "shares": 1}'; do
        rm -rf damaged && cp -r profiled damaged && echo "$text" >damaged/$file
        not_reported "damaged/$file" damaged
        has "$err" 'mend the file'
    done
done
rm seeds/seed-1/config.json
not_reported 'seeds/seed-1 has no config.json' seeds
echo 'a full disk leaves the earlier page'
exits 1 bash -c 'ulimit -f 4 && "$@"' - "$program" report alone --html page.html
equal "$(cat page.html*)" '<!DOCTYPE html>'

shows 'a run that is still training, and one with no rows'
start "${tiny[@]}" n_timesteps=1e12 checkpoint_seconds=0.05 --out run
wait_for_steps run 64
report run
holds '.groups[0].runs[0] | .state == "running" and .rows >= 2'
stop TERM 143
invent empty 0 1 </dev/null
report empty
holds '.groups[0].runs[0] | .rows == 0 and .mean_return == null'
has page.html 'No row of progress.csv has a mean_return yet'
echo 'numbers that no axis can hold'
printf '%s\n' steps,seconds,mean_return,a 1,0,inf,1e308 2,0,-inf,-1e308 3,0,5,1e-320 | invent odd 0 1
report odd
exits 1 grep -iE '[^a-z](nan|inf)[^a-z]' page.html

shows "users' text stays text"
name="<u>it's \"\$(x)\" &amp; "$'\xff'
printf '%s\n' 'steps,seconds,mean_return,<u>column' 1,1,1,1 2,2,2,5 | invent "$name" 0 '"<u>value"'
echo '{"state": "failed", "steps": 2, "error": "<u>error"}' >"$name/status.json"
line_rows 1 3 | invent plain 0 '{"<u>key": 1}'
echo '{"seconds": 1, "shares": {"<u>phase": 1}, "advice": "<u>advice"}' >plain/profile.json
report "$name" plain
holds '.groups[0].runs[0] | .state == "failed" and .error == "<u>error"'
lacks page.html '<u>'
iconv -f UTF-8 -t UTF-8 page.html >/dev/null
for word in column value error key phase advice 'it&#39;s &#34;'; do has page.html "&#60;u&#62;$word"; done
words=$(sed -nE 's|^<pre>(.*)</pre>|\1|p' page.html |
    sed "s/&#60;/</g; s/&#62;/>/g; s/&#34;/\"/g; s/&#39;/'/g; s/&#38;/\&/g")
equal "$(eval "set -- $words" && echo "$3")" "${name%?}?/config.json"

echo 'and in a terminal'
line_rows 1 3 | invent loud 0 1
echo '{"state": "failed", "steps": 2, "error": "\u001b[2J\u009b2J"}' >loud/status.json
report loud
holds '.groups[0].runs[0].error == "\u001b[2J\u009b2J"'
only_text
mkdir loud-sweep
echo '{"config": {"search": {"\u001b[2J": 1}}}' >loud-sweep/journal.jsonl
not_reported 'search.\x1b[2J' loud-sweep
only_text

shows 'runs with one seed and the same settings are one sample'
line_rows 2 20 | invent short 4 1
line_rows 2 50 | invent first 4 1
line_rows 2 50 | invent again 4 1
line_rows 4 50 | invent other 5 1
report short first again
holds '.runs == 3 and (.groups[0] | .name == "first" and .mean_return == 100 and .std_return == null
    and (.runs | map(.repeat_of)) == [null, "first", "first"])'
for text in ± 'mean over seeds' 'Only the seeds differ'; do lacks page.html "$text"; done
has page.html '<tr><th>again</th>'
exits 0 "$program" report short first again --html page.html
has "$out" '2 not counted'
report first other again short
holds '.groups[0] | .mean_return == 150 and .std_return == 50'
drawn 'Mean return on game, by steps' 'group g0' line
follows '3 * .x / 100' 1
echo 'nor is one return among several seeds a spread'
invent waiting 6 1 </dev/null
report first waiting
holds '.groups[0].std_return == null'
lacks page.html ±

shows 'seeds are found beside a run or a sweep'
line_rows 1 5 | invent mixed 0 1
line_rows 1 5 | invent mixed/seed-1 1 1
cp -r "$here/../saved/1-sweep" study && chmod u+w study
line_rows 1 5 | invent study/seed-2 2 1
report mixed study
holds '.runs == 3 and (.sweeps | length) == 1'
echo 'a copy that is no file is not read'
mkdir mixed/environment && mkfifo mixed/environment/a.c
echo '{"algo": "ppo", "env": "environment/a.c"}' >mixed/config.json
exits 0 timeout -s KILL 60 "$program" report mixed --html page.html

shows 'every saved run opens, and copies of different files make different groups'
report "$here"/../saved/*/
holds ".runs == $(find "$here/../saved" -name config.json | wc -l) and (.sweeps | length) > 0"
for copy in a b c; do cp -r "$here/../saved/1-chase" $copy; done
chmod -R u+w . && echo '// changed' >>c/environment/chase.c
report a b c
holds '(.groups | map(.name)) == ["a", "c"] and .differing == ["env"]'

shows 'a sweep agrees with its own table'
exits 0 hotloop sweep CartPole-v1 n_timesteps=512 n_envs=4 n_steps=16 batch_size=64 n_epochs=1 \
    n_eval_episodes=2 'search.gamma={linear: [0.5, 1]}' 'search.learning_rate={log: [1e-4, 0.1]}' \
    sweep.pruner=none --trials 6 --seeds 2 --out search --json
best=$(jq -c .best "$out")
before=$(cksum search/journal.jsonl)
report search
holds ".sweeps[0] | .trials == 6 and .complete == 6 and .best == $best"
holds ".runs == 2 and .groups[0].name == \"search/trials/$(jq .trial <<<"$best")\""
equal "$(sed -n '/Mean return in training by/,/figure>/p' page.html | grep -c '<g class="trial')" 6
drawn gamma 'trial complete' dots
for row in $(paste -d , <(csv_column search/trials.csv gamma) <(csv_column search/trials.csv score)); do
    holds "(map(.y) | max - min) as \$range
        | any((.x - ${row%,*} | fabs) < 0.007 and (.y - ${row#*,} | fabs) <= 0.014 * \$range + 0.01)" points
done
drawn 'Score by stage' 'trial best' line
near "$(jq last.y points)" "$(jq .score <<<"$best")" 1
not_reported "could overwrite a run's own file" search --html search/trials.csv
equal "$(cksum search/journal.jsonl)" "$before"

echo 'a thousand trials, some failed and one still running'
mkdir many
{
    head -n 1 search/journal.jsonl
    jq -nc 'range(1000) | . as $n | (. * 37 % 1000) as $score
        | {trial: $n, point: [0.5 + $score / 2000, 0.01]}, select($n < 999)
        | if type == "object" then . else
            (range(8) | {trial: $n, run: (. % 2), stage: (. / 2 + 1 | floor), score: $score}),
            {trial: $n, state: "complete", stages: 4, score: $score, steps: 9, seconds: 1}
            + if $n % 100 == 0 then {state: "failed", error: "<u>diverged"} else {} end end'
    printf '{"trial": 999, "ru'
} >many/journal.jsonl
report many
small 100000
holds '.sweeps[0] | .complete == 989 and .failed == 10 and .running == 1 and .best.trial == 27'
has page.html '&#60;u&#62;diverged'
drawn gamma 'trial complete' dots
follows '2000 * (.x - 0.5)' 4
sed -i '5s/^/x/' many/journal.jsonl
not_reported 'many/journal.jsonl, line 5: it is not JSON' many
sed -i 1d many/journal.jsonl
not_reported 'line 1: it is not the heading' many
