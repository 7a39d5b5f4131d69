// A rollout's images, with each frame stored once however deep the stack.
#ifndef KERNELS_RL_FRAME_BUFFER_H
#define KERNELS_RL_FRAME_BUFFER_H

#include "kernels/rl/env_batch.h"

// Frame t + depth - 1 is the newest of step t's stack.
typedef struct {
    uint8_t *frames; // [steps + depth - 1][envs][stride]; NULL where records hold observations
    int32_t depth, channels, bytes; // frames per stack; channels and bytes per frame
    int32_t stride;
} FrameBuffer;

HL_FN FrameBuffer frame_buffer_layout(int32_t inputs, int32_t channels, int32_t depth) {
    FrameBuffer frame_buffer = {0, depth, channels / depth, inputs / depth,
                                ROUND_UP(inputs / depth, 16)};
    return frame_buffer;
}

HL_FN uint8_t *frame_buffer_frame(const FrameBuffer *frame_buffer, int64_t envs, int64_t frame,
                                  int64_t env) {
    return frame_buffer->frames + (frame * envs + env) * frame_buffer->stride;
}

// Word `word` of the k-th oldest frame in a stacked observation. Bytes past the frame are garbage.
HL_FN uint32_t frame_buffer_word(const FrameBuffer *frame_buffer, const float *obs, int32_t k,
                                 int32_t word) {
    const uint32_t *words = (const uint32_t *)obs;
    if (frame_buffer->depth == 1) return words[word];
    uint32_t result = 0;
    if (frame_buffer->depth == 4 && frame_buffer->channels == 1) {
        UNROLL
        for (int32_t i = 0; i < 4; i++) result |= (words[4 * word + i] >> 8 * k & 255) << 8 * i;
        return result;
    }
    for (int32_t i = 4 * word; i < MIN(4 * word + 4, frame_buffer->bytes); i++) {
        int32_t pixel = i / frame_buffer->channels;
        int32_t at = i + (pixel * (frame_buffer->depth - 1) + k) * frame_buffer->channels;
        result |= (uint32_t)((const uint8_t *)obs)[at] << 8 * (i % 4);
    }
    return result;
}

// Points at the frames of a sample's stack. Those from before its episode began are NULL.
HL_FN void frame_buffer_point(const FrameBuffer *frame_buffer, const uint8_t *dones, int64_t envs,
                              int64_t sample, const uint8_t **frames) {
    int64_t step = sample / envs, env = sample % envs;
    bool within = true;
    for (int32_t age = 0; age < frame_buffer->depth; age++) {
        if (age > 0 && age <= step && dones[sample - age * envs] != DONE_NONE) within = false;
        int32_t k = frame_buffer->depth - 1 - age;
        frames[k] =
            within ? frame_buffer_frame(frame_buffer, envs, step + k, env) : (const uint8_t *)0;
    }
}

#endif
