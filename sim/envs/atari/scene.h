// What the TIA would show if no register changed, in eight words, and the pixels of its objects.
// Collisions and drawing both start from here. In every mask of pixels, bit 0 is the leftmost.
#ifndef SIM_ENVS_ATARI_SCENE_H
#define SIM_ENVS_ATARI_SCENE_H

#include "sim/envs/atari/bits.h"

enum { SCREEN_WIDTH = 160, SCREEN_HEIGHT = 210 };

// The words of a scene. The movable objects come first, in the order of their registers.
enum {
    SCENE_PLAYER0,
    SCENE_PLAYER1,
    SCENE_MISSILE0,
    SCENE_MISSILE1,
    SCENE_BALL,
    SCENE_PLAYFIELD,
    SCENE_PLAYER_COLOURS, // player 0's palette index in the low byte, and player 1's in the next
    SCENE_FIELD_COLOURS,  // likewise the playfield's and the background's, then the flags below
    SCENE_WORDS,
    SCENE_MOVABLES = SCENE_PLAYFIELD,
    SCENE_OBJECTS = SCENE_PLAYFIELD + 1,
    SCENE_WORD_BITS = 21
};

enum {
    SCENE_SCORE = 1 << 16,    // each half of the playfield has a player's colour
    SCENE_IN_FRONT = 1 << 17, // the playfield and the ball hide the players
    SCENE_BLANK = 1 << 18,    // vertical blank: black, and no collisions
    SCENE_COMB = 1 << 19      // HMOVE has blacked out the first 8 pixels
};

// A movable object's word is 0 if it is off. Otherwise it has 8 pixels in its low byte, its
// position in the next, then the 3 bits of NUSIZ that give copies and size, then this flag.
enum { OBJECT_SKIPS_FIRST = 1 << 19 };

// The playfield's word is 0 if it is empty. Otherwise it has the left half's 20 cells, and this.
enum { PLAYFIELD_MIRRORED = 1 << 20 };

typedef struct {
    uint32_t words[SCENE_WORDS];
} Scene;

HL_FN uint32_t object_word(uint32_t pixels, uint32_t position, uint32_t layout, bool skips_first) {
    return pixels ? pixels | position << 8 | layout << 16 | (uint32_t)skips_first << 19 : 0;
}

// Bit i says that there is a copy 16 i pixels to the right of the position.
HL_FN uint32_t layout_copies(uint32_t layout) {
    return (uint32_t)(0x0115011107050301ull >> 8 * layout) & 0xff;
}

// A pixel is 1 << this wide.
HL_FN int32_t layout_stretch(uint32_t layout) { return layout == 5 ? 1 : layout == 7 ? 2 : 0; }

HL_FN int32_t screen_wrap(int32_t x) { return x >= SCREEN_WIDTH ? x - SCREEN_WIDTH : x; }

typedef struct {
    uint32_t pixels; // of one copy
    uint32_t copies;
    int32_t left; // of the first copy, 0 to 160
} Shape;

HL_FN Shape object_shape(uint32_t word) {
    uint32_t layout = word >> 16 & 7;
    int32_t stretch = layout_stretch(layout);
    Shape shape = {word & 0xff, layout_copies(layout) & ~(word >> 19), (int32_t)(word >> 8 & 0xff)};
    if (stretch) {
        shape.pixels = stretch == 1 ? bits_double(shape.pixels) : bits_quadruple(shape.pixels);
        shape.left++;
    }
    return shape;
}

// An object's pixels from x to x + 31.
HL_FN uint32_t object_pixels(uint32_t word, int32_t x) {
    Shape shape = object_shape(word);
    uint32_t pixels = 0;
    for (uint32_t copies = shape.copies; copies; copies &= copies - 1) {
        int32_t ahead = screen_wrap(shape.left + 16 * bits_lowest(copies)) - x;
        if (ahead < 0) ahead += SCREEN_WIDTH;
        if (ahead < 32) pixels |= shape.pixels << ahead;
        if (ahead > SCREEN_WIDTH - 32) pixels |= shape.pixels >> (SCREEN_WIDTH - ahead);
    }
    return pixels;
}

// A line is 40 cells of 4 pixels. These are the ones that the playfield fills.
HL_FN uint64_t playfield_cells(uint32_t word) {
    uint32_t left = word & 0xfffff, right = left;
    if (word & PLAYFIELD_MIRRORED)
        right = bits_mirror_byte(left & 0xff) << 12 | bits_mirror_byte(left >> 8 & 0xff) << 4 |
                bits_mirror_byte(left >> 16) >> 4;
    return left | (uint64_t)right << 20;
}

// The pixels of some cells from x to x + 31.
HL_FN uint32_t cells_pixels(uint64_t cells, int32_t x) {
    uint32_t nine = (uint32_t)(cells >> (x >> 2));
    return (uint32_t)((bits_quadruple(nine & 0xff) | (uint64_t)(nine >> 8 & 1) * 15 << 32) >>
                      (x & 3));
}

#endif
