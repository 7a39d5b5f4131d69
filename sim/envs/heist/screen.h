// Turns a frame of tones into an observation of [size][size][3] bytes, each the mean of its area
// of the frame, rounded to the nearest.
#ifndef SIM_ENVS_HEIST_SCREEN_H
#define SIM_ENVS_HEIST_SCREEN_H

#include "sim/envs/heist/render.h"

// A palette entry holds red, green and blue, from the lowest bit. At full size they are its bytes.
// Otherwise they lie this many bits apart, so that one addition sums all three over an area.
enum { HEIST_SUM_BITS = 21 };

HL_FN void heist_fill_palette(const HeistOptions *options, Heist *s, HlTeam team) {
    int32_t gap = options->screen_size == HEIST_FRAME ? 8 : HEIST_SUM_BITS;
    HEIST_PLAIN_LOOP
    HL_EACH (team, tone, HEIST_TONES) {
        uint64_t colour = heist_tone_colour(options, s, tone);
        s->palette[tone] = colour >> 16 | (colour >> 8 & 255) << gap | (colour & 255) << 2 * gap;
    }
}

// Four pixels make three words.
HL_FN void heist_screen_whole(const uint64_t *palette, uint8_t *observation, HlTeam team) {
    const uint32_t *frame = (const uint32_t *)team.scratch;
    HEIST_PLAIN_LOOP
    HL_EACH (team, i, HEIST_FRAME_WORDS) {
        uint32_t tones = frame[i], *words = (uint32_t *)observation + 3 * (int64_t)i;
        uint32_t a = (uint32_t)palette[tones & 255], b = (uint32_t)palette[tones >> 8 & 255];
        uint32_t c = (uint32_t)palette[tones >> 16 & 255], d = (uint32_t)palette[tones >> 24];
        words[0] = a | b << 24;
        words[1] = b >> 8 | c << 16;
        words[2] = c >> 16 | d << 8;
    }
}

// `sums` has weights that come to 64 x 64.
HL_FN void heist_store_mean(uint8_t *observation, int32_t pixel, uint64_t sums) {
    for (int32_t channel = 0; channel < 3; channel++)
        observation[3 * pixel + channel] =
            (uint8_t)(((uint32_t)(sums >> HEIST_SUM_BITS * channel) + 2048) >> 12);
}

// For a constant size that divides the frame's, whose loops unroll.
HL_FN void heist_screen_blocks(const uint64_t *palette, int32_t size, uint8_t *observation,
                               HlTeam team) {
    int32_t side = HEIST_FRAME / size;
    HEIST_PLAIN_LOOP
    HL_EACH (team, pixel, size * size) {
        const uint8_t *block = (const uint8_t *)team.scratch +
                               (int64_t)(pixel / size * HEIST_FRAME + pixel % size) * side;
        uint64_t sums = 0;
        for (int32_t i = 0; i < side * side; i++)
            sums += palette[block[i / side * HEIST_FRAME + i % side]];
        heist_store_mean(observation, pixel, sums * size * size);
    }
}

// In units of 1 / size of the frame's pixels, how much of its pixel `from` lies in pixel `to`.
HL_FN uint32_t heist_overlap(int32_t from, int32_t to, int32_t size) {
    int32_t low = from * size - to * HEIST_FRAME, high = low + size;
    return (uint32_t)((high < HEIST_FRAME ? high : HEIST_FRAME) - (low > 0 ? low : 0));
}

HL_FN void heist_screen_areas(const uint64_t *palette, int32_t size, uint8_t *observation,
                              HlTeam team) {
    const uint8_t *frame = (const uint8_t *)team.scratch;
    uint32_t inverse = (1u << 20) / size + 1; // n inverse >> 20 is n / size, for n below 4,096
    HEIST_PLAIN_LOOP
    HL_EACH (team, pixel, size * size) {
        int32_t row = (int32_t)(pixel * inverse >> 20), column = pixel - row * size;
        int32_t left = (int32_t)(HEIST_FRAME * column * inverse >> 20);
        int32_t right = (int32_t)((HEIST_FRAME * (column + 1) - 1) * inverse >> 20);
        int32_t top = (int32_t)(HEIST_FRAME * row * inverse >> 20);
        int32_t bottom = (int32_t)((HEIST_FRAME * (row + 1) - 1) * inverse >> 20);
        uint64_t sums = 0;
        HEIST_PLAIN_LOOP
        for (int32_t y = top; y <= bottom; y++) {
            uint64_t line = 0;
            HEIST_PLAIN_LOOP
            for (int32_t x = left; x <= right; x++)
                line += heist_overlap(x, column, size) * palette[frame[HEIST_FRAME * y + x]];
            sums += heist_overlap(y, row, size) * line;
        }
        heist_store_mean(observation, pixel, sums);
    }
}

HL_FN void heist_screen(const Heist *s, int32_t size, uint8_t *observation, HlTeam team) {
    if (size == HEIST_FRAME) heist_screen_whole(s->palette, observation, team);
    else if (size == 32) heist_screen_blocks(s->palette, 32, observation, team);
    else if (size == 16) heist_screen_blocks(s->palette, 16, observation, team);
    else heist_screen_areas(s->palette, size, observation, team);
}

#endif
