// Othello on a board of ROWS x ROWS. Move ROWS row + column puts a disc there, and the last move
// passes, which is legal only where nothing else is. Black starts. Equal discs are a draw.
#include "sim/envs/board/board.h"

#define HL_SYMMETRIES 8
#define HL_SCORE

enum { PASS = CELLS, WAYS = 8 };

// Ways 0 to 3 go right, down left, down and down right. The others go back.
HL_FN uint64_t slide(uint64_t bits, int32_t way) {
    const int32_t distance = way % 4 ? 6 + way % 4 : 1;
    return way < 4 ? bits << distance : bits >> distance;
}

// The discs in unbroken lines that start next to `from`. One in an outer column can lie inside a
// line only along it, and leaving it out otherwise keeps lines from wrapping around.
HL_FN uint64_t line_from(uint64_t from, uint64_t discs, int32_t way) {
    if (way % 4 != 2) discs &= 0x7e7e7e7e7e7e7e7eull;
    uint64_t line = slide(from, way) & discs;
    for (int32_t length = 1; length < ROWS - 2; length++) line |= slide(line, way) & discs;
    return line;
}

HL_FN uint64_t placements(uint64_t own, uint64_t other) {
    uint64_t ends = 0;
    for (int32_t way = 0; way < WAYS; way++) ends |= slide(line_from(own, other, way), way);
    return ends & BOARD_BITS & ~(own | other);
}

HL_FN void describe(const Options *options, HlSpec *spec) {
    (void)options;
    describe_board(spec, 2 * CELLS);
}

HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    (void)options, (void)rng;
    const int32_t corner = (ROWS / 2 - 1) * (COLUMNS + 1);
    s->own = cell_bit(corner + 1) | cell_bit(corner + COLUMNS);
    s->other = cell_bit(corner) | cell_bit(corner + COLUMNS + 1);
    s->legal = placements(s->own, s->other);
    s->ply = s->last = 0;
}

HL_FN float score(const Options *options, const State *s) {
    (void)options;
    return (float)(bits_count(s->own) - bits_count(s->other));
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)rng;
    const uint64_t disc = action->choice == PASS ? 0 : cell_bit(action->choice);
    uint64_t gained = disc;
    for (int32_t way = 0; way < WAYS; way++) {
        const uint64_t line = line_from(disc, s->other, way);
        gained |= slide(line, way) & s->own ? line : 0;
    }
    end_turn(s, s->own | gained, action->choice);
    s->legal = placements(s->own, s->other);
    if (s->legal || placements(s->other, s->own)) return hl_step(0.0f, false);
    const float lead = score(options, s);
    return hl_step(lead < 0.0f ? 1.0f : lead > 0.0f ? -1.0f : 0.0f, true);
}

HL_FN void mask(const Options *options, const State *s, uint8_t *legal) {
    (void)options;
    const uint64_t bits = s->legal;
    legal[PASS] = !bits && placements(s->other, s->own);
    for (int32_t cell = 0; cell < CELLS; cell++) legal[cell] = (bits & cell_bit(cell)) != 0;
}

HL_FN void symmetry(const Options *options, int32_t which, int32_t *cells, int32_t *moves) {
    (void)options;
    hl_square_symmetry(ROWS, which, cells, moves);
}

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    const Colours colours = {0x2e7d4f, 0x17422a, 0x2e7d4f, 0x15171a, 0xf7f4ec};
    draw_board(s, canvas, colours);
}
