// Three in a row. Move 3 row + column takes that cell; the tenth move is a pass that is never
// legal.
enum { ROWS = 3, COLUMNS = 3, MOVES = 10 };

#include "sim/envs/board/board.h"

#define HL_SYMMETRIES 8

HL_FN void describe(const Options *options, HlSpec *spec) {
    (void)options;
    describe_board(spec, CELLS);
}

HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    (void)options, (void)rng;
    const State start = {0, 0, BOARD_BITS, 0, 0};
    *s = start;
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)options, (void)rng;
    end_turn(s, s->own | cell_bit(action->choice), action->choice);
    const bool won = has_line(s->other, 3);
    s->legal = won ? 0 : BOARD_BITS & ~(s->own | s->other);
    return hl_step(won ? 1.0f : 0.0f, !s->legal);
}

HL_FN void mask(const Options *options, const State *s, uint8_t *legal) {
    (void)options;
    const uint64_t bits = s->legal;
    for (int32_t move = 0; move < MOVES; move++) legal[move] = (bits & cell_bit(move)) != 0;
}

HL_FN void symmetry(const Options *options, int32_t which, int32_t *cells, int32_t *moves) {
    (void)options;
    hl_square_symmetry(ROWS, which, cells, moves);
}

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    const Colours colours = {0xf7f4ec, 0x23272e, 0xf7f4ec, 0xe2582b, 0x1f8a86};
    draw_board(s, canvas, colours);
}
