#!/usr/bin/env bash
# A game of two players from a C file.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

export CC=$here/quick-cc
small=(env_kwargs.size=3 env_kwargs.line=3)

shows 'the sample, which on three cells by three is tic-tac-toe'
exits 0 "$program" new-env game.c --from gomoku
exits 0 hotloop match minimax:3 greedy game=tictactoe --games 30 --json
built_in=$(jq -c 'del(.game)' "$out")
exits 0 hotloop match minimax:3 greedy game=game.c "${small[@]}" --games 30 --json
equal "$(jq -c 'del(.game)' "$out")" "$built_in"

echo 'chooses its algorithm, and its run stands alone'
train game.c "${small[@]}" --dry-run
holds '.config.algo == "alphazero"'
train game.c "${small[@]}" "${self_play[@]}" numIters=2 --out run
train game.c env_kwargs.size=3 env_kwargs.line=4 "${self_play[@]}" numIters=1 --out longer
mv game.c moved.c
exits 0 hotloop match run random --games 2
exits 0 hotloop play run --gif game.gif
refused 'different games: env_kwargs' match run longer
refused 'different games' match run random game=tictactoe
refused 'use algo=alphazero' train moved.c algo=ppo

# Usage: breaks STATUS TEXT EDIT
breaks() {
    sed "$3" moved.c >broken.c
    exits "$1" hotloop train broken.c "${small[@]}" "${self_play[@]}" --out "broken-$RANDOM"
    has "$err" "$2"
}
echo 'a breach of the contract is named'
breaks 1 'not between -1 and 1' 's/won ? 1.0f : 0.0f/won ? NAN : 0.0f/'
[[ $device == cpu ]] || exit 0
breaks 2 'rows, columns and planes' 's/= spec->observation_shape\[1\] //; s/shape\[2\] = 1/shape[2] = 3/'
breaks 2 'needs a time_limit' '/time_limit/d'
breaks 2 'a place of its own' 's/^    hl_square_symmetry.*/&cells[0] = cells[1];/'
breaks 2 'needs HL_ACTION_MASK' '/define HL_ACTION_MASK/d'
breaks 1 'reward before the game is over' 's/won ? 1.0f : 0.0f/0.5f/'
breaks 1 'no legal move' 's/legal\[cell\] = /&s->placed < 3 \&\& /'

echo 'check-env replays games in every symmetry, and finds chance'
# Usage: checked EDIT. Leaves that check's result as the output.
checked() {
    sed "$1" moved.c >checked.c
    hotloop check-env checked.c "${small[@]}" --steps 50 --seconds 0.2 --json >all.json || true
    jq '.checks[] | select(.name == "game")' all.json >"$out"
}
checked ''
holds '.status == "ok" and (.note | contains("7 of 7"))'
checked 's/^    hl_square_symmetry.*/&for (int i = 0; i < 9; i++) moves[i] = i;/'
holds '.status == "failed" and (.note | contains("symmetry 1"))'
checked 's/bool won = false;/bool won = hl_rng_below(rng, 9) == 0;/'
holds '.status == "failed" and (.note | contains("without chance"))'
