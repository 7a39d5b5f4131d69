#!/usr/bin/env bash
# trace, and its actions as people save them.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

# Usage: trace ACTIONS ARGUMENT... Leaves the lines in $out, as one JSON array.
trace() {
    printf '%b' "$1" >actions
    exits 0 hotloop trace "${@:2}" --actions actions
    jq -cs . "$out" >lines && mv lines "$out"
}

# From rest, a push of 10 N gives the pole -(10 / 1.1) / (0.5 (4/3 - 0.1 / 1.1)) = -14.634 rad/s^2,
# and the cart 10 / 1.1 + 0.05 x 14.634 / 1.1 = 9.756 m/s^2, for 0.02 s.
shows 'a line after the reset, then one for each action until the episode ends'
trace "$(printf '1\\n%.0s' {1..50})" CartPole-v1 'state=[0, 0, 0, 0]'
holds '.[0] == {obs: [0, 0, 0, 0], reward: 0, terminated: false, truncated: false, info: {}} and
    (.[1].obs | (.[1] - 0.195122 | fabs) < 1e-6 and (.[3] + 0.292683 | fabs) < 1e-6) and
    length < 20 and .[-1].terminated and (.[:-1] | all(.terminated | not)) and .[-1].reward == 1'
trace '0\n0\n0\n0\n' Pendulum-v1 max_episode_steps=2
holds 'map(.truncated) == [false, false, true] and all(.terminated | not)'
first=$(jq -c '.[0]' "$out")
trace '' Pendulum-v1 --seed 1
holds "length == 1 and .[0] != $first"
exits 0 hotloop trace CartPole-v1 --actions - <<<$'0\n1'
equal "$(wc -l <"$out")" 3

shows '--frames saves the observations'
trace '0\n1\n' probe counter=true inputs=1 --frames frames.npy
holds 'map(.info.legal) | unique == [[0, 1, 2]]'
head -c 128 frames.npy | tr -d ' \0' | grep -aqF "'descr':'<f4'"
equal "$(tail -c 12 frames.npy | od -An -t f4 | xargs)" '0 1 2'

# A push from rest moves the player by 0.9 x 0.375. Floats from 2 to 4 are multiples of 2^-22.
shows "an environment's own info is exact, and its images are saved as bytes"
trace '5\n' heist distribution_mode=easy start_level=1 num_levels=1 screen_size=5 --frames frames.npy
holds '.[0] == {reward: 0, terminated: false, truncated: false, info: {x: 6.5, y: 2.5}} and
    (.[1].info | .x == 6.5 and (.y - 2.8375 | fabs) < 1e-6 and (.y * 4194304 | . == floor))'
head -c 128 frames.npy | tr -d ' \0' | grep -aq "u1'.*(2,5,5,3"
equal "$(wc -c <frames.npy)" $((128 + 2 * 5 * 5 * 3))

shows 'the same actions, saved in other ways'
trace '0.5\n-1.25\n2\n' Pendulum-v1
holds 'length == 4'
expected=$(<"$out")
while read -r actions; do
    trace "$actions" Pendulum-v1
    equal "$(<"$out")" "$expected"
done <<'FORMS'
\xef\xbb\xbf0.5\r\n\r\n-1.25\r\n2
0.5\r-1.25\r2\r
# torques\n5.000e-01 # gently\n  -1.25\n+2.0\n
0,5\n-1,25\n2\n
[\n[0.5],\n[-1.25],\n[2]\n]\n
Action\n"0.5"\n"-1.25"\n"2"\n
,action\n0,0.5\n1,-1.25\n2,2\n
step;action;note\n0;0,5;a\n1;-1,25;"b; c"\n;;\n2;2;\n
Trial 3\nnote,action\nfirst action,0.5\n# 2 is next,9\n"a ""b""\nc",-1.25 # a, b\n"#3",2\n
#,action\n0,0.5\n1,-1.25\n2,2\n
transaction,action_prob,action\n7,1,0.5\n7,1,-1.25\n7,1,2\n
FORMS
pairs=(probe actions=multi_discrete components=2)
trace '0 3\n2 0\n' "${pairs[@]}"
expected=$(<"$out")
for actions in '0,3\n2,0\n' '(0, 3)\n(2.0, 0.0)\n' 't,action_0,action_1\n7,0,3\n8,2,0\n' \
    'step\taction\n0\t[0 3]\n1\t[2 0]\n' 'action_10,t,action_9\n3,7,0\n0,8,2\n' \
    'Action[2] Action[1]\n3 0\n0 2\n' '# action_1,action_0\n3,0\n0,2\n' 't,action\n0,"[0\n 3]"\n1,2 0\n'; do
    trace "$actions" "${pairs[@]}"
    equal "$(<"$out")" "$expected"
done

shows 'a line that is no action is refused by its number'
while IFS='|' read -r actions text; do
    printf '%b' "$actions" >actions
    refused "actions: $text" trace CartPole-v1 --actions actions
done <<'CASES'
0\n\n2\n|line 3: action 2 is not a whole number from 0 to 1
0.5\n|line 1: action 0.5 is not a whole number
0\nleft\n|line 2: 'left' is not a finite number
0\n#N/A\n|line 2: '#N/A' is not a finite number
left\n0\n|line 1: 'left' is not a finite number
0,first action\n1\n|line 1: 'first' is not a finite number
name,action\n#1,0\n|line 2: its '#' may start a comment or a cell
t,action\n0,1\nTotal,1\n|line 3: it is a row of totals
t,action\n0,1\n1\n|line 3: it has 1 cells, and the heading on line 1 has 2
action_0,action_1\n1,\n|line 2: a cell of the action is empty
action_0,action_2\n0,1\n|line 1: the heading of column 1 has the number 0
0 1 0\n|line 1: it has 3 numbers
\xff\xfe0\0\n\0|line 1: it holds zero bytes
CASES
echo '(0.5)' >actions
refused "'(0.5)' may be negative" trace Pendulum-v1 --actions actions
printf '%9000s' 1 >long
refused 'longer than 8191 bytes' trace CartPole-v1 --actions long
refused 'cannot read nothing' trace CartPole-v1 --actions nothing
refused 'cannot read .' trace CartPole-v1 --actions .
refused "did you mean 'state'?" trace CartPole-v1 'stat=[0]' --actions long
