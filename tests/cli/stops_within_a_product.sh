#!/usr/bin/env bash
# A signal that comes during a matrix product costs a run nothing.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

# This run is in oneDNN for much of its time. A handler on the thread's own stack crashed it about
# one time in three.
shows 'every one of many runs stops and saves'
for ((try = 0; try < 16; try++)); do
    start ppo-elu n_envs=64 n_timesteps=1e12 --out "run$try"
    until [[ $(run_status "run$try" state) == running ]]; do
        kill -0 "$pid"
        sleep 0.01
    done
    sleep 0.1
    stop TERM 143
    holds '.state == "stopped" and .steps > 0' "run$try/status.json"
done
