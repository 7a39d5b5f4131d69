// How things look: tones, their colours, and patterns of 8 x 8 texels. Each thing has the mean
// colour of procgen's sprite, and covers as much of its box.
#ifndef SIM_ENVS_HEIST_ART_H
#define SIM_ENVS_HEIST_ART_H

#include "sim/envs/heist/state.h"

// Each thing's first tone. The player has three; the rest have two, for each colour they come in.
enum {
    HEIST_TONE_FLOOR = 0,
    HEIST_TONE_WALL = 2,
    HEIST_TONE_DOOR = 4,
    HEIST_TONE_KEY = HEIST_TONE_DOOR + 2 * HEIST_COLOURS,
    HEIST_TONE_GEM = HEIST_TONE_KEY + 2 * HEIST_COLOURS,
    HEIST_TONE_PLAYER = HEIST_TONE_GEM + 2
};

// A byte for each row of texels, the top one first; its highest bit is the leftmost texel.
typedef struct {
    uint64_t cover;         // where anything is drawn
    uint64_t second, third; // where those tones take the first one's place
    int32_t tone;
} HeistSprite;

HL_FN HeistSprite heist_sprite(int32_t tone, uint64_t cover, uint64_t second, uint64_t third) {
    HeistSprite sprite = {cover, second, third, tone};
    return sprite;
}

HL_FN HeistSprite heist_item_sprite(int32_t kind, int32_t colour) {
    if (kind == HEIST_DOOR)
        return heist_sprite(HEIST_TONE_DOOR + 2 * colour, ~0ull, 0x0000183c18181800ull, 0);
    if (kind == HEIST_KEY)
        return heist_sprite(HEIST_TONE_KEY + 2 * colour, 0x60f0ff9f9ff56500ull,
                            0x60f00f0000000000ull, 0);
    return heist_sprite(HEIST_TONE_GEM, 0x3c7effffff7e3c00ull, 0x183870f000000000ull, 0);
}

HL_FN HeistSprite heist_held_sprite(int32_t colour) {
    return heist_sprite(HEIST_TONE_KEY + 2 * colour, 0x7ee7e77e181e181eull, 0x7ec0c00000000000ull,
                        0);
}

// A pattern moved by `texels` in the direction of an action.
HL_FN uint64_t heist_nudge(uint64_t pattern, int32_t direction, int32_t texels) {
    int32_t shift = texels * (8 * (direction % 3 - 1) - (direction / 3 - 1));
    return shift > 0 ? pattern << shift : pattern >> -shift;
}

// An eye, which looks where the player is going.
HL_FN HeistSprite heist_player_sprite(int32_t facing) {
    uint64_t pupil = heist_nudge(0x0000001818000000ull, facing, facing % 2 ? 2 : 1);
    return heist_sprite(HEIST_TONE_PLAYER, 0x3c7e7effff7e7e3cull,
                        heist_nudge(0x00183c7e7e3c1800ull, facing, 1) & ~pupil, pupil);
}

// The ground repeats every 32 texels. These give the texels of a row that take the second tone.
HL_FN uint32_t heist_mortar(int32_t row) {
    return row % 4 == 0 ? ~0u : row & 4 ? 0x01010101u : 0x10101010u;
}

// Bands of three widths, which are slanted, chequered or zigzag.
HL_FN uint32_t heist_flooring(const Heist *s, int32_t row) {
    int32_t width = 4 << s->background % 3, style = s->background / 3;
    uint32_t bands = width == 4 ? 0x0f0f0f0fu : width == 8 ? 0x00ff00ffu : 0x0000ffffu;
    int32_t slide = style == 1 ? row & width : style == 2 && row & width ? -row : row;
    int32_t turn = (s->background_shift + slide) & 31;
    return bands << turn | bands >> (-turn & 31);
}

HL_FN HlColor heist_by_colour(int32_t colour, HlColor blue, HlColor green, HlColor red) {
    return colour == 0 ? blue : colour == 1 ? green : red;
}

// procgen's rule for monochrome assets, from its number for the thing.
HL_FN HlColor heist_plain_colour(int32_t type, int32_t colour) {
    uint32_t digits = (uint32_t)(29 * (type + 1) + 19 * colour) % 64;
    return (digits / 16 << 22 | digits / 4 % 4 << 14 | digits % 4 << 6) + 0x3f3f3f;
}

HL_FN HlColor heist_tone_colour(const HeistOptions *options, const Heist *s, int32_t tone) {
    bool plain = options->use_monochrome_assets, second = tone % 2;
    if (tone < HEIST_TONE_WALL) {
        HlColor dark = 0x141450 + s->background / 3 * 0x1fffe4 + s->background % 3 * 0x001c00;
        return !options->use_backgrounds ? 0 : second ? dark + 0x141414 : dark;
    }
    if (tone < HEIST_TONE_DOOR)
        return plain ? heist_plain_colour(51, 0) : second ? 0xb0bebf : 0xbfcdce;
    if (tone < HEIST_TONE_KEY) {
        int32_t colour = (tone - HEIST_TONE_DOOR) / 2;
        return plain    ? heist_plain_colour(1, colour)
               : second ? heist_by_colour(colour, 0x125a78, 0x3f6e2a, 0x7b3a0f)
                        : heist_by_colour(colour, 0x26afe9, 0x7bd553, 0xf0711e);
    }
    if (tone < HEIST_TONE_GEM) {
        int32_t colour = (tone - HEIST_TONE_KEY) / 2;
        return plain    ? heist_plain_colour(2, colour)
               : second ? heist_by_colour(colour, 0x3ebff5, 0x8ee269, 0xfc8536)
                        : heist_by_colour(colour, 0x20a1d7, 0x70c44b, 0xde6718);
    }
    if (tone < HEIST_TONE_PLAYER)
        return plain ? heist_plain_colour(9, 0) : second ? 0xfff5b4 : 0xffd438;
    return plain ? heist_plain_colour(0, 0)
                 : heist_by_colour(tone - HEIST_TONE_PLAYER, 0xd89e3c, 0xe1e1e1, 0x282832);
}

#endif
