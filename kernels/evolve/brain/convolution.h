// One member's convolutions and max-pools, computed by a team in fp32.
#ifndef KERNELS_EVOLVE_BRAIN_CONVOLUTION_H
#define KERNELS_EVOLVE_BRAIN_CONVOLUTION_H

#include "kernels/device/vector.h"
#include "kernels/evolve/brain/brain.h"
#include "kernels/rl/env_batch.h"

// A run is the CONV_RUN neighbouring outputs that a warp, or a core's vector, reads together. A
// lane keeps the sums of CONV_RUNS runs in its registers.
enum { CONV_RUN = HL_GPU ? 32 : VECTOR_WIDTH, CONV_RUNS = HL_GPU ? 5 : VECTOR_WIDTH == 8 ? 2 : 4 };

HL_FN int32_t convolution_groups(const BrainConvolution *c) {
    return DIVIDE_UP(c->features, CONV_GROUP);
}

// Puts each tap's offset beside its weights.
HL_FN void convolution_prepare(const BrainConvolution *c, const int32_t *tables, float *weights,
                               HlTeam team) {
    HL_EACH (team, i, convolution_groups(c) * c->taps)
        weights[c->weights + i * TAP_WORDS + CONV_GROUP] =
            hl_bits_float((uint32_t)tables[c->offsets + i % c->taps]);
}

typedef struct {
    float weights[CONV_GROUP];
    int32_t offset;
} Tap;

// Two loads on a GPU, where a load from shared memory takes as long as four multiply-adds.
HL_FN Tap tap_load(const float *words) {
#if HL_GPU
    float4 first = *(const float4 *)words;
    float2 rest = *(const float2 *)(words + 4);
    Tap tap = {{first.x, first.y, first.z, first.w, rest.x}, (int32_t)hl_float_bits(rest.y)};
#else
    Tap tap = {{words[0], words[1], words[2], words[3], words[4]},
               (int32_t)hl_float_bits(words[5])};
#endif
    return tap;
}

// The first `count` outputs of a group's channels. `runs` is a constant at each call.
HL_FN void convolution_band(const BrainConvolution *c, const float *taps, const float *planes,
                            float *band, int32_t count, int32_t runs, HlTeam team) {
    const int32_t run_lanes = CONV_RUN / VECTOR_WIDTH;
    HL_EACH (team, item, DIVIDE_UP(count, runs * CONV_RUN) * run_lanes) {
        int32_t first = item / run_lanes * runs * CONV_RUN + item % run_lanes;
        Vector sums[CONV_GROUP][CONV_RUNS];
        UNROLL
        for (int32_t f = 0; f < CONV_GROUP; f++) {
            UNROLL
            for (int32_t run = 0; run < runs; run++) sums[f][run] = vector_of(0.0f);
        }
        GPU_UNROLL(5)
        for (int32_t i = 0; i < c->taps; i++) {
            Tap tap = tap_load(taps + i * TAP_WORDS);
            const float *pixels = planes + first + tap.offset;
            UNROLL
            for (int32_t run = 0; run < runs; run++) {
                Vector x = vector_load(pixels + run * CONV_RUN);
                UNROLL
                for (int32_t f = 0; f < CONV_GROUP; f++)
                    sums[f][run] = vector_fma(vector_of(tap.weights[f]), x, sums[f][run]);
            }
        }
        UNROLL
        for (int32_t f = 0; f < CONV_GROUP; f++) {
            UNROLL
            for (int32_t run = 0; run < runs; run++)
                vector_store(band + f * c->band_floats + first + run * CONV_RUN, sums[f][run]);
        }
    }
}

HL_FN int32_t planes_place(const Planes *planes, const int32_t *tables, int32_t pixel) {
    return planes->places == NO_TABLE ? pixel : tables[planes->places + pixel];
}

// A GPU has enough lanes to pool each channel on its own. A core pools a group's together.
enum { POOLED_AT_ONCE = HL_GPU ? 1 : CONV_GROUP };

// A maximum that is one instruction on either device, and on both ignores a NaN.
HL_FN float pool_larger(float most, float x) {
    return HL_GPU ? fmaxf(most, x) : x > most ? x : most;
}

// Pools `rows` rows from `row` on, for the channels from `feature` on. Nothing is below `floor`.
HL_FN void convolution_pool(const BrainConvolution *c, const int32_t *tables, const float *band,
                            const Planes *to, float *work, int32_t feature, int32_t row,
                            int32_t rows, float floor, HlTeam team) {
    const int32_t parts = CONV_GROUP / POOLED_AT_ONCE;
    HL_EACH (team, item, rows * c->pooled_width * parts) {
        int32_t pixel = item / parts, own = item % parts;
        const float *window = band + own * c->band_floats + tables[c->windows + pixel];
        float most[POOLED_AT_ONCE];
        UNROLL
        for (int32_t f = 0; f < POOLED_AT_ONCE; f++) most[f] = floor;
        NO_UNROLL
        for (int32_t y = 0; y < c->pool; y++, window += c->pitch) {
            GPU_UNROLL(4)
            for (int32_t x = 0; x < c->pool; x++) {
                UNROLL
                for (int32_t f = 0; f < POOLED_AT_ONCE; f++)
                    most[f] = pool_larger(most[f], window[f * c->band_floats + x]);
            }
        }
        float *out = work + to->start + planes_place(to, tables, row * c->pooled_width + pixel);
        UNROLL
        for (int32_t f = 0; f < POOLED_AT_ONCE; f++)
            if (feature + own + f < c->features) out[(feature + own + f) * to->channel] = most[f];
    }
}

HL_FN void convolution_apply(const Brain *brain, int32_t layer, BrainBuffers buffers, float floor,
                             HlTeam team) {
    const BrainConvolution *c = &brain->convolutions[layer];
    float *band = buffers.work + brain->band;
    NO_UNROLL
    for (int32_t group = 0; group < convolution_groups(c); group++) {
        const float *taps = buffers.weights + c->weights + group * c->taps * TAP_WORDS;
        NO_UNROLL
        for (int32_t row = 0; row < c->pooled_height; row += c->band_rows) {
            int32_t rows = MIN(c->band_rows, c->pooled_height - row);
            int32_t count = ((rows - 1) * c->pool_stride + c->pool) * c->pitch;
            const float *planes =
                buffers.work + brain->planes[layer].start + row * c->pool_stride * c->pitch;
            // A small image would leave most of a GPU's lanes idle.
            if (HL_GPU && count <= 2 * team.lanes)
                convolution_band(c, taps, planes, band, count, 1, team);
            else convolution_band(c, taps, planes, band, count, CONV_RUNS, team);
            hl_sync(team);
            convolution_pool(c, brain->tables, band, &brain->planes[layer + 1], buffers.work,
                             group * CONV_GROUP, row, rows, floor, team);
            hl_sync(team);
        }
    }
}

// Stores the value, and returns the bits in which it differs from the old one.
HL_FN uint32_t planes_put(float *place, float value) {
    uint32_t old = hl_float_bits(*place);
    *place = value;
    return old ^ hl_float_bits(value);
}

// Copies the observation into the first planes. Returns whether this lane changed anything.
HL_FN bool planes_fill(const Brain *brain, const ObsLayout *layout, const float *obs, float *work,
                       HlTeam team) {
    const Planes *to = &brain->planes[0];
    float *planes = work + to->start, scale = layout->bytes ? 1.0f / 255 : 1.0f;
    uint32_t changes = 0;
    if (layout->bytes && brain->channels == 3 && to->places == NO_TABLE) {
        const uint8_t *colours = (const uint8_t *)obs;
        INDEPENDENT
        GPU_UNROLL(4)
        HL_EACH (team, pixel, brain->pixels) {
            UNROLL
            for (int32_t c = 0; c < 3; c++)
                changes |= planes_put(planes + c * to->channel + pixel,
                                      (float)colours[3 * pixel + c] * scale);
        }
    } else {
        HL_EACH (team, pixel, brain->pixels) {
            float *place = planes + planes_place(to, brain->tables, pixel);
            for (int32_t c = 0; c < brain->channels; c++)
                changes |= planes_put(place + c * to->channel,
                                      obs_input(layout, obs, pixel * brain->channels + c) * scale);
        }
    }
    return changes != 0;
}

// Convolution, ReLU, pool, convolution, sigmoid, pool. Both activations are monotonic, so they are
// applied after their pools. With `may_repeat`, `work` is as the last step left it, and an
// unchanged frame reuses its features.
HL_FN const float *brain_convolve(const Brain *brain, const ObsLayout *layout, const float *obs,
                                  BrainBuffers buffers, bool may_repeat, HlTeam team) {
    float *features = buffers.work + brain->planes[CONVOLUTIONS].start;
    bool changed = planes_fill(brain, layout, obs, buffers.work, team);
    if (may_repeat && team_sum(team, changed) == 0) return features;
    hl_sync(team);
    NO_UNROLL
    for (int32_t layer = 0; layer < CONVOLUTIONS; layer++)
        convolution_apply(brain, layer, buffers, layer == 0 ? 0.0f : -80.0f, team);
    // Smaller features are subnormal when multiplied, which stalls a CPU.
    HL_EACH (team, i, brain->inputs)
        features[i] = features[i] < -60.0f ? 0.0f : 1.0f / (1.0f + hl_exp(-features[i]));
    hl_sync(team);
    return features;
}

#endif
