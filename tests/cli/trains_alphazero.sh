#!/usr/bin/env bash
# AlphaZero: upstream's arguments, its log, and runs that are split or spread.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"
# shellcheck source=tests/cli/ranks.sh
source "$here/ranks.sh"
# shellcheck source=tests/cli/tensors.sh
source "$here/tensors.sh"

arena=(env=tictactoe "${self_play[@]}" updateThreshold=0.5 arenaCompare=5 rating_interval=1 rating_opponents=2)

split_equals_whole 1 48 "${arena[@]}" dirichlet_fraction=0.25 numItersForTrainExamplesHistory=2 eval_freq=48
# The window has 24 positions and then 48, each in 8 symmetries.
equal "$(column whole train/n_updates | xargs)" '2 6 10 14'
equal "$(column whole selfplay/simulations | xargs)" '72 144 216 288'
equal "$(column whole arena/elo | grep -c .)" 4
equal "$(paste -d + <(column whole arena/new_wins) <(column whole arena/draws) <(column whole arena/prev_wins) |
    xargs -n 1 jq -n | xargs)" '5 5 5 5'
header whole/best.safetensors >header.json
holds '.["blocks.0.conv2.weight"].shape == [4, 4, 3, 3] and .["fc3.weight"].shape == [10, 128]' header.json

echo 'it goes on with a new budget, and another run starts from it'
train --resume split numIters=5
holds '.steps == 120'
train env=tictactoe "${self_play[@]}" numIters=1 epochs=0 --init whole --out tuned
cmp tuned/policy.safetensors whole/policy.safetensors
refused 'num_channels' train env=tictactoe "${self_play[@]}" num_channels=5 --init whole
refused 'observation_space' train env=connect4 "${self_play[@]}" --init whole

split_equals_whole 2 48 "${arena[@]}" mcts=gumbel random_plies=3 lr=lin_0.01 maxlenOfQueue=8
echo 'but for the updates, two ranks play the same games and matches as one, which can take over'
train "${arena[@]}" mcts=gumbel random_plies=3 epochs=0 stop_after=48 --out alone
train_on 2 "${arena[@]}" mcts=gumbel random_plies=3 epochs=0 stop_after=48 --out shared
same_runs alone shared
train --resume shared
train --resume alone
same_runs alone shared
exits 2 on 2 train "${arena[@]}" numEps=5
has "$err" 'numEps (5) is a total'

shows 'threads and graphs change nothing'
train env=connect4 "${self_play[@]}" numIters=2 --out one
train env=connect4 "${self_play[@]}" numIters=2 graphs=false --threads 2 --profile --out two
same_runs one two
holds '.profile.shares | .search > 0 and .inference > 0 and .simulation > 0 and .learning > 0'

shows "upstream's arguments"
cat >args.json <<'JSON'
{"numIters": 1000, "numEps": 100, "tempThreshold": 15, "updateThreshold": 0.6, "maxlenOfQueue": 200000,
 "numMCTSSims": 25, "arenaCompare": 40, "cpuct": 1, "checkpoint": "./temp/", "load_model": false,
 "load_folder_file": ["./temp", "best.pth.tar"], "numItersForTrainExamplesHistory": 20,
 "lr": 0.001, "dropout": 0.3, "epochs": 10, "batch_size": 64, "num_channels": 512}
JSON
train args.json env=othello6 --dry-run
holds '.parameters == 9734182 and .config.algo == "alphazero"'
stated=$(jq -c '.config | del(.maxlenOfQueue)' "$out")
train env=othello6 --dry-run
equal "$(jq -c '.config | del(.maxlenOfQueue)' "$out")" "$stated"

echo 'trees and the window are in the plan'
planned=$(jq .memory_bytes "$out")
train env=othello6 numMCTSSims=1025 --dry-run
holds ".memory_bytes - $planned > 100 * 1000 * 37 * 16"
train env=othello6 numItersForTrainExamplesHistory=120 --dry-run
holds ".memory_bytes - $planned > 100 * 3600 * 37 * 4"
refused 'not enough memory' train othello numEps=1000000 numMCTSSims=10000

shows 'what cannot be done is refused by name'
refused '--init' train tictactoe load_model=true
refused 'less than the 9 plies' train tictactoe opening_plies=9
refused 'rating_interval or eval_freq' train tictactoe rating_interval=0 target_return=0
refused '--out' train tictactoe checkpoint=elsewhere
refused 'minimax:DEPTH' train tictactoe opponent=minimax
refused "did you mean 'numMCTSSims'" train tictactoe numMCTSSim=3
empty "$(ls)"
exits 1 hotloop train env=tictactoe "${self_play[@]}" lr=1e30 --out wild
has "$err" 'lower lr'
holds '.state == "failed"' wild/status.json
