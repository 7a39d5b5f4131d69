// Othello on 6 x 6 cells.
enum { ROWS = 6, COLUMNS = ROWS, MOVES = ROWS * COLUMNS + 1 };

#include "sim/envs/board/reversi.h"
