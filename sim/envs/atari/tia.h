// Writes to the TIA: when each takes effect, and what it does. The timing is ALE's, which places
// objects by position rather than with the chip's counters.
#ifndef SIM_ENVS_ATARI_TIA_H
#define SIM_ENVS_ATARI_TIA_H

#include "sim/envs/atari/beam.h"

// What a write to a register involves: the low byte has the words of the scene that it feeds.
enum {
    WRITE_STROBES = 1 << 8, // it does something even if the value is the same
    WRITE_LATCHES = 1 << 9, // it bears on collisions without changing an object
    WRITE_DELAY = 1 << 12   // times the clocks for which the beam goes on as it was
};

HL_FN uint32_t tia_effects(uint32_t reg) {
    enum { P0 = 1, P1 = 2, M0 = 4, M1 = 8, BL = 16, PF = 32, PLAYERS = 64, FIELD = 128 };
    enum { STROBE = WRITE_STROBES, LATCH = WRITE_LATCHES, LATE = WRITE_DELAY };
    // clang-format off
    static const uint16_t effects[TIA_REGISTERS] = {
        0, FIELD | LATCH | LATE, 0, 0,                            // VSYNC, VBLANK, WSYNC, RSYNC
        P0 | M0 | STROBE | 8 * LATE, P1 | M1 | STROBE | 8 * LATE, // NUSIZ
        PLAYERS, PLAYERS, FIELD, FIELD,                           // COLU
        BL | PF | FIELD | STROBE, P0 | LATE, P1 | LATE,           // CTRLPF, REFP
        PF, PF, PF,
        P0 | STROBE, P1 | STROBE,                                 // RESP
        M0 | STROBE | 8 * LATE, M1 | STROBE | 8 * LATE, BL | STROBE,
        0, 0, 0, 0, 0, 0,                                         // sound
        P0 | P1 | LATE, P0 | P1 | BL | LATE, M0, M1, BL,          // GRP, ENA
        0, 0, 0, 0, 0,                                            // HM
        P0, P1, BL, M0, M1,                                       // VDEL, RESMP
        P0 | P1 | M0 | M1 | BL | FIELD | STROBE, 0, STROBE | LATCH}; // HMOVE, HMCLR, CXCLR
    // clang-format on
    return effects[reg];
}

// Where a reset at clock `at` of a line puts an object. One that comes while an HMOVE is still at
// work lands further right; these are the cases of that which ALE has.
HL_FN int32_t tia_reset_position(const Tia *tia, int32_t which, int32_t clock, int32_t at) {
    int32_t player = which < SCENE_MISSILE0;
    uint32_t since = ((uint32_t)clock - tia->moved) / 3;
    if (which == SCENE_MISSILE0 && since == 20 && at == 69) return 8;
    if (which >= SCENE_MISSILE1 && since == 3 && at == 18) return 3;
    if (which == SCENE_BALL) {
        if (since == 6 && at == 27) return 5;
        if (since == 7 && at == 30) return 6;
        if (since == 18 && (at == 60 || at == 69)) return 10;
    }
    return at < BLANK_CLOCKS ? 2 + player : screen_wrap(at - BLANK_CLOCKS + 4 + player);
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
    SIM_ROLLED
    for (int32_t which = 0; which < SCENE_MOVABLES; which++) {
        int32_t clocks = (tia->registers[HMP0 + which] >> 4) ^ 8;
        clocks = clocks > most ? most : clocks > lost ? clocks - lost : 0;
        int32_t position = tia->positions[which] + (early ? 8 : 0) - clocks;
        tia->positions[which] =
            (uint8_t)(position < 0 ? position + SCREEN_WIDTH : screen_wrap(position));
    }
    if (early) tia->comb = tia->combs;
    tia->moved = (uint32_t)clock;
    tia->skips_first = tia->stars = tia->twinkle = 0;
}

// The words of the scene that a write may change. Many writes in a game's kernel change none.
HL_FN uint32_t tia_touched(const Tia *tia, uint32_t reg, uint32_t value, uint32_t effects) {
    const uint8_t *r = tia->registers;
    if (reg == GRP0 || reg == GRP1) {
        // Each of these also passes the other player, and GRP1 the ball, to the delayed registers.
        uint32_t side = reg - GRP0, other = side ^ 1;
        return (uint32_t)((value != r[reg]) & ~r[VDELP0 + side]) << side |
               (uint32_t)((tia->old_players[other] != r[GRP0 + other]) & r[VDELP0 + other])
                   << other |
               ((tia->old_ball != r[ENABL]) & r[VDELBL] & side) << SCENE_BALL;
    }
    return value != r[reg] || (effects & WRITE_STROBES) ? effects & (0xff | WRITE_LATCHES) : 0;
}

// Sweeps the beam up to where a write takes effect, and does what it does besides being stored.
SIM_APART void tia_change(Tia *tia, Beam *beam, uint32_t reg, uint32_t value, int32_t clock,
                          uint32_t touched) {
    const uint8_t *r = tia->registers;
    int32_t at = (int32_t)((uint32_t)clock % LINE_CLOCKS);
    int32_t delay = (int32_t)(tia_effects(reg) / WRITE_DELAY);
    if (reg >= PF0 && reg <= PF2) delay = 2 + ((at / 3 + 2) & 3); // to the end of a cell
    int32_t side = (int32_t)(reg & 1), position = 0, into = -1;
    bool resets = reg >= RESP0 && reg <= RESBL;
    if (resets) {
        position = tia_reset_position(tia, (int32_t)reg - RESP0, clock, at);
        if (reg <= RESP1) into = tia_into_player(tia, side, position);
        if (into >= 4) delay = 11; // the copy that has begun is finished
    }
    beam_sweep(beam, tia, clock + delay);
    beam->stale |= touched;

    if (reg == NUSIZ0 || reg == RESM0 || (reg == RESMP0 && (r[reg] & ~value & 2))) tia->twinkle = 0;
    if (resets) {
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
    } else if (reg == HMM0) {
        tia->stars = 4;
    }
}

HL_FN void tia_write(Tia *tia, Beam *beam, uint32_t reg, uint32_t value, int32_t clock) {
    uint8_t *r = tia->registers;
    if (reg >= ENAM0 && reg <= ENABL) value &= 2;
    uint32_t touched =
        tia_touched(tia, reg, value, tia_effects(reg)) & (beam->wanted | WRITE_LATCHES);
    // Lowering missile 0's motion just as HMOVE counts to it leaves the missile moving for ever.
    if (reg == HMM0 && (uint32_t)clock - tia->moved == 63 && r[HMM0] >> 4 == 7 && value >> 4 == 6)
        touched = WRITE_LATCHES;
    if (touched) tia_change(tia, beam, reg, value, clock, touched);

    if (reg == GRP0) tia->old_players[1] = r[GRP1];
    if (reg == GRP1) tia->old_players[0] = r[GRP0], tia->old_ball = r[ENABL];
    if (reg == HMCLR) r[HMP0] = r[HMP1] = r[HMM0] = r[HMM1] = r[HMBL] = 0;
    r[reg] = (uint8_t)value;
}

#endif
