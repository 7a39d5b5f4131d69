// A rollout's pictures, with each frame stored once however deep the stack.
#ifndef KERNELS_RL_FILM_H
#define KERNELS_RL_FILM_H

#include "kernels/rl/batch.h"

// Frame t + depth - 1 is the newest of step t's stack.
typedef struct {
    uint8_t *frames; // [steps + depth - 1][envs][stride]; NULL where records hold observations
    int32_t depth, channels, bytes; // the last two of one frame
    int32_t stride;
} Film;

HL_FN Film film_layout(int32_t inputs, int32_t channels, int32_t depth) {
    Film film = {0, depth, channels / depth, inputs / depth, ROUND_UP(inputs / depth, 16)};
    return film;
}

HL_FN uint8_t *film_frame(const Film *film, int64_t envs, int64_t frame, int64_t env) {
    return film->frames + (frame * envs + env) * film->stride;
}

// Word `word` of the k-th oldest frame in a view. Bytes past the frame's end mean nothing.
HL_FN uint32_t film_word(const Film *film, const float *view, int32_t k, int32_t word) {
    const uint32_t *words = (const uint32_t *)view;
    if (film->depth == 1) return words[word];
    uint32_t result = 0;
    if (film->depth == 4 && film->channels == 1) {
        UNROLL
        for (int32_t i = 0; i < 4; i++) result |= (words[4 * word + i] >> 8 * k & 255) << 8 * i;
        return result;
    }
    for (int32_t i = 4 * word; i < MIN(4 * word + 4, film->bytes); i++) {
        int32_t pixel = i / film->channels;
        int32_t at = i + (pixel * (film->depth - 1) + k) * film->channels;
        result |= (uint32_t)((const uint8_t *)view)[at] << 8 * (i % 4);
    }
    return result;
}

// Points at the frames of a sample's stack. Those from before its episode began are NULL.
HL_FN void film_point(const Film *film, const uint8_t *ends, int64_t envs, int64_t sample,
                      const uint8_t **frames) {
    int64_t step = sample / envs, env = sample % envs;
    bool within = true;
    for (int32_t age = 0; age < film->depth; age++) {
        if (age > 0 && age <= step && ends[sample - age * envs] != END_NONE) within = false;
        int32_t k = film->depth - 1 - age;
        frames[k] = within ? film_frame(film, envs, step + k, env) : (const uint8_t *)0;
    }
}

#endif
