// Othello on 8 x 8 cells.
enum { ROWS = 8, COLUMNS = ROWS, MOVES = ROWS * COLUMNS + 1 };

#include "sim/envs/board/reversi.h"
