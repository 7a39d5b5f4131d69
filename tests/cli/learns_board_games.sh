#!/usr/bin/env bash
# Both searches learn tic-tac-toe. The sample never loses, whatever its opponent does.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

# Usage: never_loses RUN. Follows every reply to the run's moves, with it starting and with it not.
never_loses() {
    printf '%s\n' - {0..8} >positions
    while [[ -s positions ]]; do
        exits 0 hotloop analyse "$1" --positions positions --json
        jq -sr --rawfile lines positions '
            def won: . as $own | any([0,1,2],[3,4,5],[6,7,8],[0,3,6],[1,4,7],[2,5,8],[0,4,8],[2,4,6]; . - $own == []);
            ($lines | split("\n")) as $all | .[]
            | if .move == null and .value < 0 then error("lost after \($all[.line - 1])") else . end
            | select(.move) | [($all[.line - 1] | scan("[0-8]") | tonumber), .move] as $moves
            | select([$moves[range(($moves | length) - 1; -1; -2)]] | won | not)
            | ([range(9)] - $moves)[] | $moves + [.] | join(" ")' "$out" >positions.next
        mv positions.next positions
    done
}

shows 'the sample'
train tictactoe --out run
never_loses run
exits 0 hotloop match run minimax:9 --games 200 --json
holds '.draws == 200'
holds "$(column run arena/elo | tail -n 1) > 150"

shows 'which an untrained network with the same search does not achieve'
train tictactoe numIters=1 lr=0 epochs=0 --out run
exits 0 hotloop match run minimax:9 --games 200 --json
holds '.losses > 10'

shows 'PUCT behind a gate, whose network then plays well without any search'
train tictactoe mcts=puct dirichlet_fraction=0.25 updateThreshold=0.5 numIters=10 --out run
exits 0 hotloop match run random numMCTSSims=1 --games 400 --json
holds '.wins > 320 and .losses < 12'
