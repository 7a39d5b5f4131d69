// The contract for a board game of two players. docs/environment-contract.md explains it.
//
// A game is an environment (env.h) with a mask and one choice for its action, that also defines
// HL_TWO_PLAYERS. The players take turns, so a pass is a move, and nothing is left to chance after
// `reset`.
//
//   describe   gives observation_shape as rows, columns and planes, and as time_limit the plies of
//              the longest game; one that reaches it is drawn
//   step       rewards only the last move: 1 if whoever made it has won, -1 if not, 0 for a draw
//   observe    shows the board to the player whose turn it is. In the first plane, that player's
//              pieces are positive and the other's are negative.
//
// These macros add to it:
//
//   HL_SYMMETRIES n   void symmetry(const Options *, int32_t which, int32_t *cells, int32_t *moves)
//                     says where each cell and each move goes, for `which` from 1 to n - 1.
//                     Both arrays start as 0, 1, 2, ...
//   HL_SCORE          float score(const Options *, const State *) is how well the player to move
//                     stands, within 100,000. The players `greedy` and `minimax` go by it.
#ifndef HOTLOOP_GAME_H
#define HOTLOOP_GAME_H

#include "env.h"

enum { HL_MAX_CELLS = 1024, HL_MAX_PLANES = 64, HL_MAX_MOVES = 8192, HL_MAX_PLIES = 4096 };

// One of the eight turns and reflections of a square board whose first moves are its cells.
HL_FN void hl_square_symmetry(int32_t side, int32_t which, int32_t *cells, int32_t *moves) {
    for (int32_t cell = 0; cell < side * side; cell++) {
        int32_t row = which & 1 ? side - 1 - cell / side : cell / side;
        int32_t column = which & 2 ? side - 1 - cell % side : cell % side;
        cells[cell] = moves[cell] = which & 4 ? column * side + row : row * side + column;
    }
}

#endif
