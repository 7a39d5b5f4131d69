#include "tests/reference/board.h"

#include <string.h>

const char *const plain_games[] = {"tictactoe", "connect4", "othello6", "othello", NULL};

PlainBoard plain_start(const char *id) {
    if (strcmp(id, "tictactoe") == 0) return (PlainBoard){3, 3, 10, .line = 3};
    if (strcmp(id, "connect4") == 0) return (PlainBoard){6, 7, 7, .line = 4};
    const int n = strcmp(id, "othello") == 0 ? 8 : 6, half = n / 2;
    PlainBoard b = {n, n, n * n + 1, .line = 0};
    b.cells[(half - 1) * n + half] = b.cells[half * n + half - 1] = 1;
    b.cells[(half - 1) * n + half - 1] = b.cells[half * n + half] = -1;
    return b;
}

static float piece_at(const PlainBoard *b, int row, int column) {
    const bool inside = row >= 0 && row < b->rows && column >= 0 && column < b->columns;
    return inside ? b->cells[row * b->columns + column] : 0;
}

// The pieces of this side that follow a cell in one of nine ways, of which the fifth goes nowhere.
static int run_of(const PlainBoard *b, int cell, int way, float side, float *next) {
    const int row = cell / b->columns, column = cell % b->columns;
    int run = 0;
    while (way != 4 && (*next = piece_at(b, row + (run + 1) * (way / 3 - 1),
                                         column + (run + 1) * (way % 3 - 1))) == side)
        run++;
    return run;
}

static int flips(const PlainBoard *b, int cell, int way, float side) {
    float next = 0;
    const int run = run_of(b, cell, way, -side, &next);
    return next == side ? run : 0;
}

static bool can_place(const PlainBoard *b, int cell, float side) {
    for (int way = 0; b->cells[cell] == 0 && way < 9; way++)
        if (flips(b, cell, way, side)) return true;
    return false;
}

static bool can_move(const PlainBoard *b, float side) {
    for (int cell = 0; cell < b->rows * b->columns; cell++)
        if (can_place(b, cell, side)) return true;
    return false;
}

bool plain_is_legal(const PlainBoard *b, int move) {
    if (b->over) return false;
    if (move == b->rows * b->columns) return !b->line && !can_move(b, 1);
    return b->line ? b->cells[move] == 0 : can_place(b, move, 1);
}

float plain_score(const PlainBoard *b) {
    float sum = 0;
    for (int cell = 0; !b->line && cell < PLAIN_CELLS; cell++) sum += b->cells[cell];
    return sum;
}

PlainBoard plain_play(PlainBoard b, int move) {
    const int cells = b.rows * b.columns;
    int cell = move;
    while (b.moves < cells && cell + b.columns < cells && b.cells[cell + b.columns] == 0)
        cell += b.columns;
    if (cell < cells) b.cells[cell] = 1;
    for (int way = 0; cell < cells && way < 9; way++) {
        float next;
        if (b.line &&
            1 + run_of(&b, cell, way, 1, &next) + run_of(&b, cell, 8 - way, 1, &next) >= b.line)
            b.over = true, b.result = 1;
        for (int i = b.line ? 0 : flips(&b, cell, way, 1); i > 0; i--)
            b.cells[cell + i * ((way / 3 - 1) * b.columns + way % 3 - 1)] = 1;
    }
    b.ply++;
    b.over |= b.line ? b.ply == cells : !can_move(&b, 1) && !can_move(&b, -1);
    if (b.over && !b.line) b.result = (float)((plain_score(&b) > 0) - (plain_score(&b) < 0));
    for (cell = 0; cell < cells; cell++) b.cells[cell] = 0 - b.cells[cell];
    return b;
}

int plain_random_move(const PlainBoard *b, HlRng *rng) {
    int legal[PLAIN_MOVES], count = 0;
    for (int move = 0; move < b->moves; move++)
        if (plain_is_legal(b, move)) legal[count++] = move;
    return count ? legal[hl_rng_below(rng, count)] : MOVE_NONE;
}

void plain_evaluate(const float *cells, int cell_count, int moves, float *outputs) {
    int hash = 0;
    for (int i = 0; i < cell_count; i++)
        hash += ((int)cells[i] + 2) * (i * i * i % 977 + 131 * i + 3);
    hash %= 65521;
    for (int move = 0; move < moves; move++)
        outputs[move] = (float)((hash * (move + 11) + 977 * move * move) % 4099) / 1024 - 2;
    outputs[moves] = (float)(hash * 53 % 2039) / 1024 - 1;
}
