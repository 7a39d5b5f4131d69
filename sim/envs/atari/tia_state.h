// The TIA's registers, and the words of the scene that they describe.
#ifndef SIM_ENVS_ATARI_TIA_STATE_H
#define SIM_ENVS_ATARI_TIA_STATE_H

#include "sim/envs/atari/scene.h"

// A colour clock is a pixel, and three make a processor cycle.
enum { LINE_CYCLES = 76, LINE_CLOCKS = 228, BLANK_CLOCKS = 68 };

// clang-format off
enum {
    VSYNC,  VBLANK, WSYNC,  RSYNC,  NUSIZ0, NUSIZ1, COLUP0, COLUP1,
    COLUPF, COLUBK, CTRLPF, REFP0,  REFP1,  PF0,    PF1,    PF2,
    RESP0,  RESP1,  RESM0,  RESM1,  RESBL,  AUDC0,  AUDC1,  AUDF0,
    AUDF1,  AUDV0,  AUDV1,  GRP0,   GRP1,   ENAM0,  ENAM1,  ENABL,
    HMP0,   HMP1,   HMM0,   HMM1,   HMBL,   VDELP0, VDELP1, VDELBL,
    RESMP0, RESMP1, HMOVE,  HMCLR,  CXCLR,  TIA_REGISTERS
};
// clang-format on

enum { CXM0P, CXM1P, CXP0FB, CXP1FB, CXM0FB, CXM1FB, CXBLPF, CXPPMM, INPT0, INPT4 = 12, INPT5 };

// Times are colour clocks since the start of the line on which the frame began.
typedef struct {
    int32_t swept;       // collisions and the log are complete up to here
    int32_t line;        // the start of the line that `swept` is in
    int32_t bottom;      // the end of the last row
    uint32_t moved;      // the last HMOVE
    uint32_t synced;     // when VSYNC was last turned on
    uint16_t collisions; // see collisions_among
    uint8_t registers[TIA_REGISTERS];
    uint8_t positions[SCENE_MOVABLES];
    uint8_t old_players[2], old_ball; // what vertical delay shows
    uint8_t skips_first;              // a bit for each player that was reset on this line
    uint8_t mirrored;                 // CTRLPF's bit 0, as it was at the middle of the line
    uint8_t comb;                     // an HMOVE's blank has yet to be shown
    uint8_t stars;                    // 0, or 4 + the phase of a missile 0 that HMOVE never stopped
    uint8_t twinkle; // that phase, until the missile is next written: 1 widens it and 2 hides it
    uint8_t syncing; // VSYNC has been on, and has not yet ended a frame
    uint8_t combs;   // whether HMOVE blanks at all: ALE hides that in some games
    uint8_t unused[2];
} Tia;

HL_FN uint32_t tia_movable_word(const Tia *tia, int32_t which) {
    const uint8_t *r = tia->registers;
    int32_t side = which & 1;
    uint32_t size = r[NUSIZ0 + side], layout = size & 7, pixels;
    if (which < SCENE_MISSILE0) {
        pixels = r[VDELP0 + side] & 1 ? tia->old_players[side] : r[GRP0 + side];
        if (!(r[REFP0 + side] & 8)) pixels = bits_mirror_byte(pixels);
    } else {
        uint32_t on = r[ENAM0 + side] & ~r[RESMP0 + side];
        if (which == SCENE_BALL) {
            on = r[VDELBL] & 1 ? tia->old_ball : r[ENABL];
            size = r[CTRLPF], layout = 0;
        } else if (which == SCENE_MISSILE0) {
            if (tia->twinkle == 1) size |= 0x10;
            if (tia->twinkle == 2) on = 0;
        }
        if (layout_stretch(layout)) layout = 0;
        pixels = on & 2 ? ~(~0u << (1 << (size >> 4 & 3))) : 0;
    }
    return object_word(pixels, tia->positions[which], layout, tia->skips_first >> which & 1);
}

HL_FN uint32_t tia_word(const Tia *tia, int32_t which) {
    const uint8_t *r = tia->registers;
    if (which < SCENE_MOVABLES) return tia_movable_word(tia, which);
    if (which == SCENE_PLAYFIELD) {
        uint32_t cells = (uint32_t)(r[PF0] >> 4 | r[PF2] << 12) | bits_mirror_byte(r[PF1]) << 4;
        return cells ? cells | (uint32_t)tia->mirrored << 20 : 0;
    }
    int32_t first = which == SCENE_PLAYER_COLOURS ? COLUP0 : COLUPF;
    uint32_t word = (uint32_t)(r[first] >> 1 | r[first + 1] >> 1 << 8);
    if (which == SCENE_FIELD_COLOURS)
        word |= (uint32_t)((r[CTRLPF] & 6) << 15 | (r[VBLANK] & 2) << 17 | tia->comb << 19);
    return word;
}

#endif
