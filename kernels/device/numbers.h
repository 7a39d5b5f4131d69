// Arrays whose numbers are either fp32 or, if `narrow`, bf16.
#ifndef KERNELS_DEVICE_NUMBERS_H
#define KERNELS_DEVICE_NUMBERS_H

#include "hotloop/maths.h"
#include "kernels/device/kernel.h"

// For a kernel's body(..., narrow): a copy for each width, so that no branch parts its loads.
#define FOR_WIDTH(narrow, body, ...) ((narrow) ? body(__VA_ARGS__, true) : body(__VA_ARGS__, false))

HL_FN int64_t number_bytes(bool narrow) { return narrow ? 2 : 4; }

HL_FN void *numbers_at(const void *array, int64_t i, bool narrow) {
    return array ? (uint8_t *)array + i * number_bytes(narrow) : NULL;
}

// Rounded to nearest even.
HL_FN uint32_t narrow_pair(float low, float high) {
#if HL_GPU && HAS_TENSOR_CORES
    return pack_bf16(low, high);
#else
    uint32_t bits[2] = {hl_float_bits(low), hl_float_bits(high)};
    for (int i = 0; i < 2; i++)
        bits[i] =
            bits[i] << 1 > 0xff000000u ? 0x7fff : (bits[i] + 0x7fff + (bits[i] >> 16 & 1)) >> 16;
    return bits[0] | bits[1] << 16;
#endif
}

HL_FN float number_load(const void *array, int64_t i, bool narrow) {
    return narrow ? hl_bits_float((uint32_t)((const uint16_t *)array)[i] << 16)
                  : ((const float *)array)[i];
}

HL_FN void number_store(void *array, int64_t i, float value, bool narrow) {
    if (narrow) ((uint16_t *)array)[i] = (uint16_t)narrow_pair(value, 0);
    else ((float *)array)[i] = value;
}

// What a thread moves at once: 16 bytes of bf16, or 32 of fp32.
typedef struct {
    float at[8];
} Eight;

typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t words[4];
} Quad;

#define EACH_OF_EIGHT(k)                                                                           \
    UNROLL                                                                                         \
    for (int k = 0; k < 8; k++)

HL_FN Eight eight_of(float x) {
    Eight eight = {{x, x, x, x, x, x, x, x}};
    return eight;
}

// Numbers 8 i to 8 i + 7.
HL_FN Eight eight_load(const void *array, int64_t i, bool narrow) {
    Eight eight;
    if (narrow) {
        const Quad quad = ((const Quad *)array)[i];
        EACH_OF_EIGHT (k) {
            uint32_t pair = quad.words[k / 2];
            eight.at[k] = hl_bits_float(k % 2 ? pair & 0xffff0000u : pair << 16);
        }
    } else {
        const Quad quads[2] = {((const Quad *)array)[2 * i], ((const Quad *)array)[2 * i + 1]};
        EACH_OF_EIGHT (k) eight.at[k] = hl_bits_float(quads[k / 4].words[k % 4]);
    }
    return eight;
}

HL_FN void eight_store(void *array, int64_t i, Eight eight, bool narrow) {
    Quad quads[2];
    if (narrow) {
        UNROLL
        for (int k = 0; k < 4; k++)
            quads[0].words[k] = narrow_pair(eight.at[2 * k], eight.at[2 * k + 1]);
        ((Quad *)array)[i] = quads[0];
    } else {
        EACH_OF_EIGHT (k) quads[k / 4].words[k % 4] = hl_float_bits(eight.at[k]);
        ((Quad *)array)[2 * i] = quads[0];
        ((Quad *)array)[2 * i + 1] = quads[1];
    }
}

HL_FN Eight eight_add(Eight a, Eight b) {
    EACH_OF_EIGHT (k) a.at[k] += b.at[k];
    return a;
}

#endif
