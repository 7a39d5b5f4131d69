// Loads and stores for arrays of fp32 or, where the flag `bf16` is set, of bf16.
#ifndef KERNELS_DEVICE_NUMBERS_H
#define KERNELS_DEVICE_NUMBERS_H

#include "hotloop/maths.h"
#include "kernels/device/kernel.h"

// Words in a row of bf16 numbers in shared memory. An odd count of 16-byte units spreads the eight
// rows of a matrix over all the banks.
#define BF16_PITCH(columns) ((columns) / 2 + 4)

// Calls body(..., bf16) with a constant flag, so that each type gets a copy with branch-free loads.
#define FOR_DTYPE(bf16, body, ...) ((bf16) ? body(__VA_ARGS__, true) : body(__VA_ARGS__, false))

HL_FN int64_t number_bytes(bool bf16) { return bf16 ? 2 : 4; }

HL_FN void *numbers_at(const void *array, int64_t i, bool bf16) {
    return array ? (uint8_t *)array + i * number_bytes(bf16) : NULL;
}

// Packs two floats into a word as bf16, rounded to nearest even.
HL_FN uint32_t bf16_pair(float low, float high) {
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

HL_FN float number_load(const void *array, int64_t i, bool bf16) {
    return bf16 ? hl_bits_float((uint32_t)((const uint16_t *)array)[i] << 16)
                : ((const float *)array)[i];
}

HL_FN void number_store(void *array, int64_t i, float value, bool bf16) {
    if (bf16) ((uint16_t *)array)[i] = (uint16_t)bf16_pair(value, 0);
    else ((float *)array)[i] = value;
}

typedef struct {
    void *data;
    int32_t pitch; // numbers from one row to the next
    bool bf16;
} NumberRows;

// A CPU's rows are always fp32, so its loops have no branch.
HL_FN void rows_put(NumberRows rows, int64_t row, int32_t column, float value) {
    number_store(rows.data, row * rows.pitch + column, value, HL_GPU && rows.bf16);
}

// What a thread moves at once: 16 bytes of bf16, or 32 of fp32.
typedef struct {
    float at[8];
} Float8;

typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t words[4];
} Uint4;

#define EACH_OF_8(k)                                                                               \
    UNROLL                                                                                         \
    for (int k = 0; k < 8; k++)

HL_FN Float8 float8_of(float x) {
    Float8 values = {{x, x, x, x, x, x, x, x}};
    return values;
}

// Loads numbers 8 i to 8 i + 7.
HL_FN Float8 float8_load(const void *array, int64_t i, bool bf16) {
    Float8 values;
    if (bf16) {
        const Uint4 quad = ((const Uint4 *)array)[i];
        EACH_OF_8 (k) {
            uint32_t pair = quad.words[k / 2];
            values.at[k] = hl_bits_float(k % 2 ? pair & 0xffff0000u : pair << 16);
        }
    } else {
        const Uint4 quads[2] = {((const Uint4 *)array)[2 * i], ((const Uint4 *)array)[2 * i + 1]};
        EACH_OF_8 (k) values.at[k] = hl_bits_float(quads[k / 4].words[k % 4]);
    }
    return values;
}

HL_FN void float8_store(void *array, int64_t i, Float8 values, bool bf16) {
    Uint4 quads[2];
    if (bf16) {
        UNROLL
        for (int k = 0; k < 4; k++)
            quads[0].words[k] = bf16_pair(values.at[2 * k], values.at[2 * k + 1]);
        ((Uint4 *)array)[i] = quads[0];
    } else {
        EACH_OF_8 (k) quads[k / 4].words[k % 4] = hl_float_bits(values.at[k]);
        ((Uint4 *)array)[2 * i] = quads[0];
        ((Uint4 *)array)[2 * i + 1] = quads[1];
    }
}

HL_FN Float8 float8_add(Float8 a, Float8 b) {
    EACH_OF_8 (k) a.at[k] += b.at[k];
    return a;
}

#endif
