#!/usr/bin/env bash
# --profile: which phases each algorithm has, and that the summary and the timeline agree.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/ranks.sh
source "$here/ranks.sh"

# Usage: has_phases NAMES. Of the latest run, in the folder `run`.
has_phases() {
    equal "$(jq -r '.profile.shares | del(.idle) | with_entries(select(.value > 0)) | keys[]' "$out" | xargs)" "$1"
    holds '.profile | .shares[.bottleneck] > 0 and (.advice | length > 20)'
    equal "$(jq -c .profile "$out")" "$(jq -c . run/profile.json)"
    jq -e --slurpfile all run/profile.json '$all[0] as $p | .traceEvents
        | map(select(.ph == "X" and .name != "waiting")) | group_by(.name)
        | length > 0 and all(((map(.dur) | add) / 1e6 / $p.seconds - $p.shares[.[0].name] | fabs) < 1e-6)' \
        run/timeline.json >/dev/null
}

shows 'PPO, whose result it does not change'
train "${tiny[@]}" --out plain
holds 'has("profile") | not'
train "${tiny[@]}" --profile --out run
has_phases 'fused learning preprocessing'
holds '.profile.shares | (add - 1 | fabs) < 1e-6'
same_runs plain run
echo 'a finished run keeps its profile'
cp run/profile.json .
train --resume run --profile
cmp profile.json run/profile.json

shows 'the general path, on two ranks'
train_on 2 "${tiny[@]}" n_timesteps=64 path=general --profile --out run
has_phases 'collectives inference learning preprocessing simulation'

es=(algo=es env=CartPole-v1 number_generations=2 brain.number_neurons=3 'optimizer={type: MU_ES, mu: 2, lambda_: 3}')
shows 'evolution'
train "${es[@]}" --profile --out run
has_phases 'fused learning'
shows 'evolution in lockstep'
train "${es[@]}" path=general --profile --out run
has_phases 'inference learning simulation'

shows 'IMPALA, whose actors have a row of their own and whose frames are not its steps'
level=(impala width=20 height=20 network=shallow core_size=4 unroll_length=2 num_actors=2 stop_after=8)
train "${level[@]}" --profile --out run
has_phases 'drawing inference learning preprocessing simulation'
holds '.frames == 4 * .steps and (.frames_per_second / .steps_per_second - 4 | fabs) < 1e-9'
near "$(column run time/frames_per_second | tail -n 1)" "4 * $(column run time/steps_per_second | tail -n 1)" 2.5
holds '.traceEvents | map(select(.ph == "M").args.name) == ["learner", "actors"]' run/timeline.json
holds '.traceEvents | map(select(.name == "drawing").tid) | unique == [2]' run/timeline.json

shows 'the table'
exits 0 hotloop train "${level[@]}" --profile --out run
equal "$(awk 'NR <= 8 { print $1 }' "$out" | xargs)" 'phase simulation drawing preprocessing inference learning collectives idle'
has "$out" 'bottleneck: '
has "$out" 'frames/s'

if [[ $device == cuda && -e ${program%/*}/nvtx-tool.so ]]; then
    shows 'a profiler is told the phases through NVTX, and every range ends'
    NVTX_INJECTION64_PATH=${program%/*}/nvtx-tool.so exits 0 hotloop train "${level[@]}"
    equal "$(sed -n 's/^range starts: //p' "$err" | sort -u | xargs)" 'acting drawing inference learning preprocessing simulation'
    equal "$(grep -c '^range starts' "$err")" "$(grep -c '^range ends' "$err")"
fi
