// Connect Four. A move is a column, and row 0 is the top.
enum { ROWS = 6, COLUMNS = 7, MOVES = COLUMNS };

#include "sim/envs/board/board.h"

#define HL_SYMMETRIES 2

#define BOTTOM_ROW (0x7full << 8 * (ROWS - 1))

HL_FN uint64_t column_bits(int32_t column) { return 0x0101010101010101ull << column; }

HL_FN void describe(const Options *options, HlSpec *spec) {
    (void)options;
    describe_board(spec, CELLS);
}

HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    (void)options, (void)rng;
    const State start = {0, 0, BOTTOM_ROW, 0, 0};
    *s = start;
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)options, (void)rng;
    const uint64_t piece = s->legal & column_bits(action->choice);
    end_turn(s, s->own | piece, bits_count(piece - 1) / 8 * COLUMNS + action->choice);
    const bool won = has_line(s->other, 4);
    s->legal = won ? 0 : (s->legal ^ piece) | piece >> 8;
    return hl_step(won ? 1.0f : 0.0f, !s->legal);
}

HL_FN void mask(const Options *options, const State *s, uint8_t *legal) {
    (void)options;
    const uint64_t bits = s->legal;
    for (int32_t move = 0; move < MOVES; move++) legal[move] = (bits & column_bits(move)) != 0;
}

HL_FN void symmetry(const Options *options, int32_t which, int32_t *cells, int32_t *moves) {
    (void)options, (void)which;
    for (int32_t move = 0; move < MOVES; move++) moves[move] = COLUMNS - 1 - move;
    for (int32_t cell = 0; cell < CELLS; cell++)
        cells[cell] = cell / COLUMNS * COLUMNS + moves[cell % COLUMNS];
}

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    const Colours colours = {0x2350a8, 0x2350a8, 0xf7f4ec, 0xd8392b, 0xf2c230};
    draw_board(s, canvas, colours);
}
