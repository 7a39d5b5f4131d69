// The TIA's images and collisions, against one that decides every pixel by itself.
#include "hotloop/random.h"
#include "sim/envs/atari/tia.h"
#include "tests/support/harness.h"

enum { TOP = 3, FRAME_CLOCKS = (TOP + SCREEN_HEIGHT + 2) * LINE_CLOCKS };
enum { P0, P1, M0, M1, BL, PF };

typedef struct {
    uint8_t r[TIA_REGISTERS], old[3]; // GRP0, GRP1 and ENABL
    int x[5], clock;
    bool fresh[2], mirrored, comb;
    uint8_t latches[8], image[SCREEN_HEIGHT][SCREEN_WIDTH];
} Plain;

// Where each NUSIZ has further copies, and how wide it makes a player's pixels.
static const int copies[8][3] = {{0},     {0, 16}, {0, 32},     {0, 16, 32},
                                 {0, 64}, {0},     {0, 32, 64}, {0}};
static const int widths[8] = {1, 1, 1, 1, 1, 2, 1, 4};

// How far x is past the start of the nearest copy to its left.
static int past(const Plain *p, int object, int x, bool without_first) {
    int least = 999, layout = object == BL ? 0 : p->r[NUSIZ0 + object % 2] & 7;
    for (int i = without_first; i < 3; i++) {
        int distance = (x + 320 - p->x[object] - copies[layout][i]) % 160;
        if ((i == 0 || copies[layout][i]) && distance < least) least = distance;
    }
    return least;
}

static bool shows(const Plain *p, int object, int x) {
    const uint8_t *r = p->r;
    int side = object % 2;
    if (object == PF) {
        int cell = x < 80 ? x / 4 : p->mirrored ? 39 - x / 4 : x / 4 - 20;
        return 1 & (cell < 4    ? r[PF0] >> (4 + cell)
                    : cell < 12 ? r[PF1] >> (11 - cell)
                                : r[PF2] >> (cell - 12));
    }
    if (object == BL)
        return ((r[VDELBL] & 1 ? p->old[2] : r[ENABL]) & 2) &&
               past(p, BL, x, false) < 1 << (r[CTRLPF] >> 4 & 3);
    if (object >= M0)
        return (r[ENAM0 + side] & 2) && !(r[RESMP0 + side] & 2) &&
               past(p, object, x, false) < 1 << (r[NUSIZ0 + side] >> 4 & 3);
    int width = widths[r[NUSIZ0 + side] & 7],
        bit = past(p, object, x - (width > 1), p->fresh[side]) / width;
    int graphics = r[VDELP0 + side] & 1 ? p->old[side] : r[GRP0 + side];
    return bit < 8 && (graphics >> (r[REFP0 + side] & 8 ? bit : 7 - bit) & 1);
}

static int colour_and_collide(Plain *p, int x) {
    // The objects of bits 7 and 6 of each collision register.
    static const int pairs[8][4] = {{M0, P1, M0, P0}, {M1, P0, M1, P1}, {P0, PF, P0, BL},
                                    {P1, PF, P1, BL}, {M0, PF, M0, BL}, {M1, PF, M1, BL},
                                    {BL, PF, 6, 6},   {P0, P1, M0, M1}};
    bool on[7] = {false};
    for (int object = P0; object <= PF; object++) on[object] = shows(p, object, x);
    for (int i = 0; i < 8; i++)
        p->latches[i] |=
            (on[pairs[i][0]] && on[pairs[i][1]]) << 1 | (on[pairs[i][2]] && on[pairs[i][3]]);
    bool score = p->r[CTRLPF] & 2;
    if ((p->r[CTRLPF] & 4) && (on[PF] || on[BL])) return p->r[COLUPF];
    if (on[P0] || on[M0] || (score && on[PF] && x < 80)) return p->r[COLUP0];
    if (on[P1] || on[M1] || (score && on[PF])) return p->r[COLUP1];
    return p->r[on[PF] || on[BL] ? COLUPF : COLUBK];
}

static void run_to(Plain *p, int clock) {
    for (; p->clock < clock; p->clock++) {
        int row = p->clock / LINE_CLOCKS - TOP, x = p->clock % LINE_CLOCKS - BLANK_CLOCKS;
        if (row < 0 || row >= SCREEN_HEIGHT) continue;
        if (x == -BLANK_CLOCKS && row > 0)
            p->fresh[0] = p->fresh[1] = false, p->mirrored = p->r[CTRLPF] & 1;
        if (x < 0) continue;
        int colour = p->r[VBLANK] & 2 ? 0 : colour_and_collide(p, x);
        p->image[row][x] = (uint8_t)(p->comb && x < 8 ? 0 : colour / 2);
        if (x == 7) p->comb = false;
    }
}

// Counts HMOVE's extra clocks one by one. The first comes 9 clocks after the write.
static void move(Plain *p, int at) {
    if (at == 225) at = -3;
    bool prolongs = at <= 60;
    for (int object = P0; object <= BL; object++) {
        int motion = p->r[HMP0 + object] >> 4, x = p->x[object] + (prolongs ? 8 : 0);
        for (int pulse = 0; pulse < (motion < 8 ? motion + 8 : motion - 8); pulse++) {
            int when = at + 9 + 4 * pulse;
            x -= prolongs ? when < BLANK_CLOCKS + 8 : when >= LINE_CLOCKS;
        }
        p->x[object] = (x + 160) % 160;
    }
    p->comb |= prolongs;
    p->fresh[0] = p->fresh[1] = false;
}

static void write_plainly(Plain *p, int reg, int value, int clock) {
    static const int delays[TIA_REGISTERS] = {
        [VBLANK] = 1, [NUSIZ0] = 8, [NUSIZ1] = 8, [REFP0] = 1, [REFP1] = 1,
        [RESM0] = 8,  [RESM1] = 8,  [GRP0] = 1,   [GRP1] = 1};
    int at = clock % LINE_CLOCKS, side = reg % 2, delay = delays[reg];
    if (reg >= PF0 && reg <= PF2)
        for (delay = 2; (at + delay) % 4;) delay++;
    run_to(p, clock + delay);
    if (reg == RESP0 || reg == RESP1) {
        int x = at < BLANK_CLOCKS ? 3 : (at - 63) % 160, into = past(p, side, x, false);
        if (into >= 4 && into < 4 + 8 * widths[p->r[NUSIZ0 + side] & 7]) run_to(p, clock + 11);
        p->x[side] = x, p->fresh[side] = into >= 4;
    }
    if (reg >= RESM0 && reg <= RESBL) p->x[reg - RESP0] = at < BLANK_CLOCKS ? 2 : (at - 64) % 160;
    if (reg == NUSIZ0 || reg == NUSIZ1) p->fresh[side] = false;
    if (reg == CTRLPF && at < BLANK_CLOCKS + 79) p->mirrored = value & 1;
    if (reg == GRP0) p->old[1] = p->r[GRP1];
    if (reg == GRP1) p->old[0] = p->r[GRP0], p->old[2] = p->r[ENABL];
    if ((reg == RESMP0 || reg == RESMP1) && (p->r[reg] & 2) && !(value & 2))
        p->x[M0 + side] = (p->x[side] + 4 * widths[p->r[NUSIZ0 + side] & 7]) % 160;
    if (reg == HMOVE) move(p, at);
    if (reg == HMCLR) memset(&p->r[HMP0], 0, 5);
    if (reg == CXCLR) memset(p->latches, 0, sizeof p->latches);
    p->r[reg] = (uint8_t)value;
}

static Tia fresh_tia(void) {
    return (Tia){.swept = TOP * LINE_CLOCKS,
                 .line = TOP * LINE_CLOCKS,
                 .bottom = (TOP + SCREEN_HEIGHT) * LINE_CLOCKS,
                 .moved = 1u << 30,
                 .combs = 1};
}

static bool row_is(const VideoLog *log, int row, const uint8_t *expected) {
    uint32_t line[SCREEN_WIDTH / 4];
    memset(line, 0xee, sizeof line);
    video_draw_line(log, row, (uint8_t *)line);
    return memcmp(line, expected, sizeof line) == 0;
}

TEST(random_writes_give_the_plain_image_and_collisions_seen_or_not) {
    Plain *p = test_allocate(t, sizeof *p);
    VideoLog *log = test_allocate(t, sizeof *log);
    uint32_t ever_set = 0, ever_clear = 0;
    for (int trial = 0; trial < 150; trial++) {
        HlRng rng = hl_rng(1, 0, (uint64_t)trial, 0);
        memset(p, 0, sizeof *p);
        Tia tias[2] = {fresh_tia(), fresh_tia()};
        Beam beams[2];
        beam_begin(&beams[0], log);
        beam_begin(&beams[1], NULL);
        int gap = 4 << trial % 6;
        for (int clock = 0; clock < FRAME_CLOCKS; clock += 3 * (3 + hl_rng_below(&rng, gap))) {
            int reg = hl_rng_below(&rng, TIA_REGISTERS + 8), value = hl_rng_below(&rng, 256);
            if (reg >= TIA_REGISTERS) reg = reg % 2 ? CXCLR : GRP0 + reg / 2 % 2;
            // Fewer bits make sparser images, in which latches stay clear for longer.
            for (int i = 0; i < 2 && (trial % 2 || reg == VBLANK); i++)
                value &= hl_rng_below(&rng, 256);
            if (reg == CXCLR) {
                run_to(p, clock);
                for (int i = 0; i < 2 * 8; i++) {
                    beam_sweep(&beams[i / 8], &tias[i / 8], clock);
                    CHECK_THAT((tias[i / 8].collisions >> 2 * (i % 8) & 3) == p->latches[i % 8],
                               "trial %d, clock %d: collision register %d", trial, clock, i % 8);
                }
                ever_set |= tias[0].collisions, ever_clear |= ~(uint32_t)tias[0].collisions;
            }
            // What disturbs an HMOVE at work is left to the comparison with ALE.
            bool disturbs = reg == HMM0 || (reg >= RESM0 && reg <= RESBL);
            if (disturbs && (uint32_t)clock - tias[0].moved <= 63) continue;
            write_plainly(p, reg, value, clock);
            for (int i = 0; i < 2; i++)
                tia_write(&tias[i], &beams[i], (uint32_t)reg, (uint32_t)value, clock);
        }
        run_to(p, FRAME_CLOCKS);
        for (int i = 0; i < 2; i++) beam_sweep(&beams[i], &tias[i], FRAME_CLOCKS);
        CHECK(memcmp(&tias[0], &tias[1], sizeof(Tia)) == 0);
        CHECK(log->count < VIDEO_CHANGES);
        for (int row = 0; row < SCREEN_HEIGHT; row++)
            CHECK_THAT(row_is(log, row, p->image[row]), "trial %d, row %d", trial, row);
    }
    CHECK(ever_set == 0xefff && ever_clear == ~0u);
}

TEST(a_full_log_still_begins_every_row_rightly) {
    Plain *p = test_allocate(t, sizeof *p);
    VideoLog *log = test_allocate(t, sizeof *log);
    Tia tia = fresh_tia();
    Beam beam;
    beam_begin(&beam, log);
    for (int clock = 0; clock < FRAME_CLOCKS; clock += 9) {
        write_plainly(p, COLUBK, clock % 251, clock);
        tia_write(&tia, &beam, COLUBK, (uint32_t)clock % 251, clock);
    }
    CHECK(log->count == VIDEO_CHANGES);
    for (int row = 0; row < SCREEN_HEIGHT; row++) {
        if (log->ends[row] < VIDEO_CHANGES) CHECK(row_is(log, row, p->image[row]));
        if (row == 0 || log->ends[row - 1] < VIDEO_CHANGES) continue;
        memset(p->image[row], p->image[row][0], SCREEN_WIDTH);
        CHECK(row_is(log, row, p->image[row]));
    }
}

TEST(rows_that_were_never_swept_are_black) {
    static const uint8_t black[SCREEN_WIDTH];
    VideoLog *log = test_allocate(t, sizeof *log);
    for (int row = 0; row < SCREEN_HEIGHT; row++) CHECK(row_is(log, row, black));
    // A short frame, in the log of a longer one.
    for (int rows = SCREEN_HEIGHT; rows > 0; rows -= 150) {
        Tia tia = fresh_tia();
        Beam beam;
        beam_begin(&beam, log);
        tia_write(&tia, &beam, COLUBK, 0x1e, 0);
        beam_sweep(&beam, &tia, (TOP + rows) * LINE_CLOCKS);
        for (int row = 0; row < SCREEN_HEIGHT; row++)
            CHECK(row_is(log, row, black) == (row >= rows));
    }
}
