// The TIA's 15 collision latches, from masks: first of cells, and of pixels only where they meet.
#ifndef SIM_ENVS_ATARI_COLLISIONS_H
#define SIM_ENVS_ATARI_COLLISIONS_H

#include "sim/envs/atari/scene.h"

// The cells in which an object may have a pixel.
HL_FN uint64_t object_cells(uint32_t word) {
    if (!word) return 0;
    uint32_t layout = word >> 16 & 7;
    int32_t stretch = layout_stretch(layout), left = (int32_t)(word >> 8 & 0xff) + (stretch != 0);
    int32_t first = (left + (bits_lowest(word) << stretch)) >> 2;
    int32_t last = (left - 1 + ((bits_highest(word & 0xff) + 1) << stretch)) >> 2;
    uint32_t copies = layout_copies(layout); // moved apart here, as 16 pixels are 4 cells
    copies = 1 | (copies & 2) << 3 | (copies & 4) << 6 | (copies & 16) << 12;
    uint64_t cells = ((2ull << last) - (1ull << first)) * copies;
    return (cells | cells >> 40) & 0xffffffffff;
}

// The cells that two objects or more may share.
HL_FN uint64_t collisions_contested(const uint64_t cells[SCENE_OBJECTS]) {
    uint64_t once = 0, twice = 0;
    for (int32_t i = 0; i < SCENE_OBJECTS; i++) {
        twice |= once & cells[i];
        once |= cells[i];
    }
    return twice;
}

// The latches that are set when the objects with a bit in `met` have a pixel in common.
// Bits 2 r + 1 and 2 r are bits 7 and 6 of read register r.
HL_FN uint32_t collisions_among(uint32_t met) {
    uint32_t p0 = 0u - (met & 1), p1 = 0u - (met >> 1 & 1), m0 = 0u - (met >> 2 & 1);
    uint32_t m1 = 0u - (met >> 3 & 1), ball = 0u - (met >> 4 & 1), field = 0u - (met >> 5 & 1);
    // An object that is absent rules out its five latches.
    return 0xefff & (p0 | ~0x8039u) & (p1 | ~0x80c6u) & (m0 | ~0x4303u) & (m1 | ~0x4c0cu) &
           (ball | ~0x2550u) & (field | ~0x2aa0u);
}

// The latches that pixels `from` to `to` - 1 set. Only the `contested` cells are checked.
HL_FN uint32_t collisions_in_span(const Scene *scene, const uint64_t cells[SCENE_OBJECTS],
                                  uint64_t contested, int32_t from, int32_t to, uint32_t latches) {
    contested &= (2ull << ((to - 1) >> 2)) - (1ull << (from >> 2));
    while (contested) {
        uint32_t low = (uint32_t)contested;
        int32_t cell = low ? bits_lowest(low) : 32 + bits_lowest((uint32_t)(contested >> 32));
        uint64_t window = contested & 0xffull << cell;
        contested ^= window;

        uint32_t near = 0;
        for (int32_t i = 0; i < SCENE_OBJECTS; i++)
            near |= (uint32_t)((cells[i] & window) != 0) << i;
        if (!(collisions_among(near) & ~latches)) continue;

        uint32_t pixels[SCENE_OBJECTS] = {0}, once = 0, twice = 0;
        for (; near; near &= near - 1) {
            int32_t i = bits_lowest(near);
            pixels[i] = i == SCENE_PLAYFIELD ? cells_pixels(cells[i], 4 * cell)
                                             : object_pixels(scene->words[i], 4 * cell);
            twice |= once & pixels[i];
            once |= pixels[i];
        }
        // One pass for each different set of objects that share a pixel.
        for (twice &= bits_between(from - 4 * cell, to - 4 * cell); twice;) {
            uint32_t pixel = twice & (0u - twice), met = 0, absent = 0;
            for (int32_t i = 0; i < SCENE_OBJECTS; i++) {
                if (pixels[i] & pixel) met |= 1u << i;
                else absent |= pixels[i];
            }
            latches |= collisions_among(met);
            twice &= absent;
        }
    }
    return latches;
}

#endif
