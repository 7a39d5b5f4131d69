#!/usr/bin/env bash
# match, analyse, eval, play and trace on the board games.
# shellcheck source=tests/cli/lib.sh
source "$(dirname -- "$0")/lib.sh"

cd "$scratch"
noughts=$scratch/noughts four=$scratch/four
train env=tictactoe "${self_play[@]}" numIters=1 mcts=gumbel --out "$noughts"
train env=connect4 "${self_play[@]}" numIters=1 --out "$four"
match() { exits 0 hotloop match "$@" --json; }

shows 'players without a network'
match minimax:9 minimax:9 game=tictactoe --games 5
holds '.draws == 5 and .as_first.draws == 3'
match minimax:9 random game=TicTacToe --games 20
holds '.wins >= 14 and .wins + .draws == 20 and .losses == 0'
match random minimax:9 game=tictactoe --games 20
holds '.wins == 0 and .losses >= 14'
echo 'equal players have equal results with each colour, in games that differ'
match greedy greedy game=othello6 --games 40
holds '.wins == .losses and .as_first.wins == .as_second.losses and .as_first.wins % 20 > 0'
match greedy greedy game=othello6 --games 40 --opening 0
holds '.as_first.wins % 20 == 0 and .as_first.losses % 20 == 0'

shows 'runs, whose evaluations are such matches'
match "$four" "$four" --games 4
holds '.wins == .losses and .game == "connect4"'
match "$noughts" greedy game=tictactoe --games 6 --seed 3 numMCTSSims=5
played=$(jq -c '[.wins, .draws, .losses]' "$out")
score "$noughts" --episodes 6 --seed 3 numMCTSSims=5 opponent=greedy
holds "[(1, 0, -1) as \$result | .returns | map(select(. == \$result)) | length] == $played"
exits 0 hotloop play "$noughts" --gif game.gif --episodes 2 --json
holds '.frames == (.lengths | add) + 2'
equal "$(head -c 6 game.gif)" GIF89a

shows 'what is no match is refused'
refused 'different games: env is "tictactoe" in one and "connect4"' match "$noughts" "$four"
refused 'different games' match random "$four" game=othello
refused 'game=othello' match random greedy
refused 'minimax:DEPTH' match random minimax:0 game=othello
refused "did you mean 'othello'" match random greedy game=othelo
refused 'does nothing' match random greedy game=othello numMCTSSims=3
refused '--opening must be' match random greedy game=tictactoe --opening 9
refused 'needs a board game' match random greedy game=CartPole-v1
train "${tiny[@]}" n_timesteps=64 --out ppo
refused 'a run of ppo' match ppo random

shows 'a human is shown the board, and asked again'
exits 0 hotloop match human human game=tictactoe --json <<<$'4\n4\nnine\n\n 0 \nc1\nB1\r\n99\n6'
holds '.wins == 1 and .games == 1'
equal "$(grep -o 'not a legal move' "$err" | wc -l)" 3
has "$err" $'  1  O  O  X\n  2  .  X  .\n  3  X  .  .\n\nX wins'
exits 2 hotloop match "$four" human <<<3
has "$err" $'     0  1  2  3  4  5  6\n'
has "$err" 'O plays 3'
has "$err" 'standard input ended before the game was over'

shows 'analyse finds a win and a block, and knows a finished game'
printf '%s\n' - '0 3 1 4' '0 4 1' '0 3 1 4 2' '4 0 8 2 1 7 3 5 6' >clean
analyse() { exits 0 hotloop analyse "$noughts" --positions "$1" numMCTSSims=80 --json; }
analyse clean
jq -c 'del(.line)' "$out" >expected
jq -s . "$out" >all.json
holds 'map(.move)[1:] == [2, 2, null, null] and (map(.value) | .[1] == 1 and .[3:] == [-1, 0])' all.json
holds '.[2] | (.visits | add) == 80 and (.policy | add - 1 | fabs) < 1e-5 and .policy[0] == 0' all.json

echo 'as people write positions'
printf '\xef\xbb\xbfMy positions\r\n-\r\n\r\n0,3,1,4,,,\r\n0;4;1 # block\r\n,,,\r\na1 A2 b1 b2 c1\r\n[4, 0, 8, 2, 1, 7, 3, 5, 6]' >typed
printf '%s\n' 'Moves, to be studied' '' ,note,Moves 0,a,- '1,"b, c",0 3 1 4' 2,d,'0 4 1.0' '3,e,"0,3,1,4,2"' 4,f,'4 0 8 2 1 7 3 5 6' >pandas.csv
printf '%s\n' name,Moves,id $'empty\tposition,-,1' '"a ""win""",0 3 1 4,2' 'game #3,0 4 1,3' $'"two\nlines",0 3 1 4 2,4' \
    '7,4 0 8 2 1 7 3 5 6,5' >names.csv
printf '%s\n' move_2,id,move_1 ,1,- '1 4,2,0 3' '1,3,0 4' '4 2,4,0 3 1' '7 3 5 6,5,4 0 8 2 1' >numbered.csv
sed 's/^/,/; s/ /,/g' clean >indented.csv
for file in typed pandas.csv names.csv numbered.csv indented.csv; do
    analyse $file
    jq -c 'del(.line)' "$out" | cmp - expected
done

echo 'an illegal move is refused with its line, before anything is printed'
for line in '0 0' '0 9' '0 10' '0 -1' '0 x' '0 3 1 4 2 5' '- 0' 1.5; do
    printf '4\n\n%s\n4 4\n' "$line" >bad
    refused 'bad: line 3' analyse "$noughts" --positions bad
    [[ ! -s $out ]]
done
while IFS='|' read -r positions text; do
    printf '%b' "$positions" >bad
    refused "bad: $text" analyse "$noughts" --positions bad
done <<'CASES'
fork,4 0 8\n7,0 4\n|line 1: 'fork' is illegal
name,moves\nbest moves,x\nb,4\n|line 2: 'x' is illegal
id,line\n1,4 0\n|line 2: the line above it has as many cells
4,,8\n|line 1: a move follows an empty cell
move_2,move_1\n4,\n|line 2: a move follows an empty cell
,0,8\n4,0,8\n|line 2: the first position starts in a later cell
x_moves,o_moves\n4,0\n|line 2: both column 1 and column 2
CASES
: >empty
refused 'no position' analyse "$noughts" --positions empty
refused 'cannot read' analyse "$noughts" --positions missing

shows 'a trace lists the legal moves, and keeps to them'
exits 0 hotloop trace othello --actions - <<<19
jq -s . "$out" >all.json
holds 'map(.info.legal) == [[19, 26, 37, 44], [18, 20, 34]]' all.json
refused 'line 2: move 4 is illegal' trace tictactoe --actions - <<<$'4\n4'
