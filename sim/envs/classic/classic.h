// Code common to the classic control environments. Their equations and constants are Gymnasium's.
#ifndef SIM_ENVS_CLASSIC_CLASSIC_H
#define SIM_ENVS_CLASSIC_CLASSIC_H

#include "hotloop/env.h"

#define HL_MAX_OBSERVATION 6

enum { PAPER = 0xf7f4ec, INK = 0x23272e, FAINT = 0xc9c4b6, EMBER = 0xe2582b, TEAL = 0x1f8a86 };

// The row of the `state` option.
#define STATE_OPTION(size, names)                                                                  \
    HL_OPTION(Options, TABLE, state, "null", size, size, "Starts every episode at [" names "]")

// Number i of the state that the user gave, or else a random one.
HL_FN float start_value(const HlTable *given, int32_t i, HlRng *rng, float low, float high) {
    return given->count ? given->values[i] : hl_rng_uniform(rng, low, high);
}

// Wraps an angle into [-pi, pi]. The small constant corrects for the rounding of 2 pi to a float.
HL_FN float wrap_angle(float angle) {
    float turns = fmaf(angle, 0.5f / HL_PI, HL_ROUNDER) - HL_ROUNDER;
    return fmaf(turns, 1.74845553e-7f, fmaf(turns, -2.0f * HL_PI, angle));
}

HL_FN void set_image(HlSpec *spec, int32_t width, int32_t height, int32_t frames_per_second) {
    spec->picture_width = width;
    spec->picture_height = height;
    spec->frames_per_second = frames_per_second;
}

#endif
