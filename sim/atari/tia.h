// Writes to the TIA: when each takes effect, and what it does. The timing is ALE's, which places
// objects by position rather than with the chip's counters.
#ifndef SIM_ATARI_TIA_H
#define SIM_ATARI_TIA_H

#include "sim/atari/beam.h"

#define TIA_BIT(n) (1ull << (n))
#define TIA_BITS(first, last) ((2ull << (last)) - (1ull << (first)))

// Writing these does something even if the value is the same.
#define TIA_STROBES (TIA_BITS(RESP0, RESBL) | TIA_BIT(HMOVE) | TIA_BIT(CXCLR))

// The words of the scene that a register feeds.
HL_FN uint32_t tia_feeds(uint32_t reg) {
    uint64_t row = reg < 16   ? (reg < 8 ? 0x40400a0500008000ull : 0x2020200201b08080ull)
                   : reg < 32 ? (reg < 24 ? 0x0000001008040201ull : 0x1008041303000000ull)
                              : (reg < 40 ? 0x1002010000000000ull : 0x00000000009f0804ull);
    return (uint32_t)(row >> 8 * (reg & 7)) & 0xff;
}

// Where a reset at clock `at` of a line puts an object.
HL_FN int32_t tia_reset_position(const Tia *tia, int32_t which, int32_t clock, int32_t at) {
    int32_t player = which < SCENE_MISSILE0;
    if (at >= BLANK_CLOCKS && at != 69) return screen_wrap(at - BLANK_CLOCKS + 4 + player);
    (void)tia, (void)clock;
    return (at == 69 ? 5 : 2) + player;
}

// How far a position is into the nearest copy of a player, counting the 4 clocks in which the copy
// is about to start as 0 to 3; or -1 if it is in none.
HL_FN int32_t tia_into_player(const Tia *tia, int32_t side, int32_t position) {
    uint32_t layout = tia->registers[NUSIZ0 + side] & 7;
    int32_t into = screen_wrap(position + SCREEN_WIDTH - tia->positions[side]);
    if (layout_stretch(layout)) return into < 4 + (8 << layout_stretch(layout)) ? into : -1;
    return (layout_copies(layout) >> (into >> 4) & 1) && (into & 15) < 12 ? into & 15 : -1;
}

// HMOVE sends an object up to 15 extra clocks, one every 4 pixels, and each moves it left if it
// comes during horizontal blank. Early in a line it also prolongs the blank, which moves it 8
// right.
HL_FN void tia_move(Tia *tia, int32_t clock, int32_t at) {
    bool early = at <= 60 || at == 225;
    int32_t most = at <= 60 ? (70 - at) >> 2 : 15, lost = early ? 0 : (222 - at) >> 2;
    ATARI_LOOP
    for (int32_t which = 0; which < SCENE_MOVABLES; which++) {
        int32_t clocks = (tia->registers[HMP0 + which] >> 4) ^ 8;
        clocks = clocks > most ? most : clocks > lost ? clocks - lost : 0;
        int32_t position = tia->positions[which] + (early ? 8 : 0) - clocks;
        tia->positions[which] =
            (uint8_t)(position < 0 ? position + SCREEN_WIDTH : screen_wrap(position));
    }
    if (early) tia->comb = tia->combs;
    tia->moved = (uint32_t)clock;
    tia->skips_first = tia->stars = 0;
}

// Whether a write can alter the picture. Most in a game's kernel cannot.
HL_FN bool tia_alters(const Tia *tia, uint32_t reg, uint32_t value) {
    const uint8_t *r = tia->registers;
    if (reg == GRP0) return value != r[GRP0] || tia->old_players[1] != r[GRP1];
    if (reg == GRP1)
        return value != r[GRP1] || tia->old_players[0] != r[GRP0] || tia->old_ball != r[ENABL];
    if (reg == NUSIZ0 || reg == NUSIZ1) return true;
    return value != r[reg] || (TIA_STROBES >> reg & 1);
}

// Clocks for which the beam goes on as it was after a write at clock `at` of a line.
HL_FN int32_t tia_delay(uint32_t reg, int32_t at) {
    if (reg >= PF0 && reg <= PF2) return 2 + ((at / 3 + 2) & 3); // to the end of a cell
    uint64_t eight = TIA_BITS(NUSIZ0, NUSIZ1) | TIA_BITS(RESM0, RESM1);
    uint64_t one = TIA_BIT(VBLANK) | TIA_BITS(REFP0, REFP1) | TIA_BITS(GRP0, GRP1);
    return (int32_t)((eight >> reg & 1) << 3 | (one >> reg & 1));
}

HL_FN void tia_write(Tia *tia, Beam *beam, uint32_t reg, uint32_t value, int32_t clock) {
    uint8_t *r = tia->registers;
    if (reg >= ENAM0 && reg <= ENABL) value &= 2;
    uint32_t feeds = tia_feeds(reg);
    bool stars =
        reg == HMM0 && (uint32_t)clock - tia->moved == 63 && r[HMM0] >> 4 == 7 && value >> 4 == 6;
    bool matters = (feeds & beam->wanted) || reg == VBLANK || reg == CXCLR;
    if (!stars && !(matters && tia_alters(tia, reg, value))) {
        if (reg == HMCLR) r[HMP0] = r[HMP1] = r[HMM0] = r[HMM1] = r[HMBL] = 0;
        r[reg] = (uint8_t)value;
        return;
    }

    int32_t at = (int32_t)((uint32_t)clock % LINE_CLOCKS), delay = tia_delay(reg, at);
    int32_t side = (int32_t)(reg & 1), position = 0, into = -1;
    bool resets = reg >= RESP0 && reg <= RESBL;
    if (resets) {
        position = tia_reset_position(tia, (int32_t)reg - RESP0, clock, at);
        if (reg <= RESP1) into = tia_into_player(tia, side, position);
        if (into >= 4) delay = 11; // the copy that has begun is finished
    }
    beam_sweep(beam, tia, clock + delay);
    beam->stale |= feeds;

    if (reg == GRP0) {
        tia->old_players[1] = r[GRP1];
    } else if (reg == GRP1) {
        tia->old_players[0] = r[GRP0];
        tia->old_ball = r[ENABL];
    } else if (resets) {
        tia->positions[reg - RESP0] = (uint8_t)position;
        if (reg <= RESP1)
            tia->skips_first =
                (uint8_t)((tia->skips_first & ~(1 << side)) | (into < 0 || into >= 4) << side);
    } else if (reg == HMOVE) {
        tia_move(tia, clock, at);
    } else if (reg == NUSIZ0 || reg == NUSIZ1) {
        tia->skips_first &= (uint8_t) ~(1 << side);
    } else if (reg == CTRLPF) {
        if (at < BLANK_CLOCKS + 79) tia->mirrored = value & 1;
    } else if (reg == RESMP0 || reg == RESMP1) {
        int32_t middle = 4 << layout_stretch(r[NUSIZ0 + side] & 7);
        if (r[reg] & ~value & 2)
            tia->positions[SCENE_MISSILE0 + side] =
                (uint8_t)screen_wrap(tia->positions[side] + middle);
    } else if (reg == CXCLR) {
        tia->collisions = 0;
    } else if (stars) {
        tia->stars = 4;
    }
    r[reg] = (uint8_t)value;
}

#endif
