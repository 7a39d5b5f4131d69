#!/usr/bin/env bash
# Damaged and foreign files are refused by name; re-saved ones are not.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

shows 'a checkpoint'
train "${tiny[@]}" stop_after=160 --out good
train "${tiny[@]}" stop_after=160 --seed 1 --out other
train "${tiny[@]}" --out whole
saved=good/checkpoint.safetensors

# Usage: with FILE <CONTENTS. Makes `run` a copy of the good run but for that file.
with() { rm -rf run && cp -r good run && cat >"run/$1"; }

# Usage: not_resumed FILE TEXT <CONTENTS
not_resumed() {
    local before
    with "$1"
    before=$(contents run)
    refused "$2" train --resume run
    equal "$(contents run)" "$before"
}

damaged='run/checkpoint.safetensors is damaged'
head -c -1 $saved | not_resumed checkpoint.safetensors "$damaged"
not_resumed checkpoint.safetensors "$damaged" </dev/null
{ head -c -4 $saved && printf oops; } | not_resumed checkpoint.safetensors "$damaged"
with_header $saved 'del(.__metadata__.checksum)' | not_resumed checkpoint.safetensors "$damaged"
not_resumed checkpoint.safetensors 'not a hotloop checkpoint but a hotloop policy' \
    <good/policy.safetensors
not_resumed checkpoint.safetensors 'seed is 0, but was 1' <other/checkpoint.safetensors
with_header $saved '.__metadata__.format_version = "99"' >later && seal later
not_resumed checkpoint.safetensors 'has format version 99' <later

echo 'config.json'
jq '.gamma = 0.5' good/config.json | not_resumed config.json 'gamma is 0.5, but was 0.99'
head -n 9 good/config.json | not_resumed config.json run/config.json
jq -S --tab . good/config.json | sed 's/$/\r/' | with config.json
train --resume run
same_runs whole run

echo 'progress.csv'
table=good/progress.csv
{ head -n 1 $table && tail -n +2 $table | tac; } | not_resumed progress.csv 'progress.csv: line 3'
sed '1s/$/,notes/; 2,$s/$/,fine/' $table | not_resumed progress.csv "'notes' is not one of"
sed '3s/,/,"/' $table | not_resumed progress.csv 'line 3: a quoted cell starts here'
sed '3s/,[^,]*/,soon/' $table | not_resumed progress.csv "line 3: 'soon' is not a number"
while read -r edit; do
    sed -E "$edit" $table | with progress.csv
    train --resume run
    same_runs whole run
done <<'EDITS'
1s/^/\xef\xbb\xbf/; s/$/\r/; 3s/^/,,,\r\n/
y/,./;,/
s/,/\t/g; 1s/.*/\U&/
s/[^,]+/"&"/g
1s/^/,/; 2,$s/^([0-9]+)/7,\1.0/
s/^([^,]*),([^,]*)/\2,\1/
s/(,[^,]*){2}$//
$s/$/\n\x00\x00\x00/
EDITS
tr '\n' '\r' <$table | with progress.csv
train --resume run
same_runs whole run
with progress.csv </dev/null
train --resume run
equal "$(column run steps)" "$(seq 192 32 320)"
holds ".seconds > $(jq .seconds good/status.json)"

echo 'a policy'
head -c -1 good/policy.safetensors | with policy.safetensors
refused 'run/policy.safetensors is damaged' eval run
refused 'not a hotloop policy' eval good --policy $saved
refused 'only when eval_freq is set' eval good --policy best
refused 'there is no nothing.safetensors' eval good --policy nothing.safetensors
refused 'it is a file' eval good/policy.safetensors
cp good/policy.safetensors nan && set_first nan action_net.bias 0x7fc00000
refused 'action_net.bias holds NaN' eval good --policy nan
train "${tiny[@]}" env_kwargs.inputs=6 --out wider
refused 'its observation_space is' eval good --policy wider/policy.safetensors

echo 'a bare state_dict is scored only by a network of its own shape'
train "${tiny[@]}" 'policy_kwargs.net_arch=[8, 8, 8]' --out deeper
score deeper
expected=$(jq -c .returns "$out")
with_header deeper/policy.safetensors 'del(.__metadata__)' >bare
refused "has a tensor 'mlp_extractor.policy_net.4.weight'" eval good --policy bare
score good --policy bare 'policy_kwargs.net_arch=[8, 8, 8]'
holds ".returns == $expected"
score good --policy deeper/policy.safetensors
holds ".returns == $expected"
