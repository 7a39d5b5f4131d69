// Counter-based random numbers: Philox4x32-10 (Salmon et al., 2011).
//
// A stream is addressed by (seed, purpose, index, counter) and has no other state, so a draw
// does not depend on scheduling, on the number of threads or on what was drawn elsewhere.
#ifndef HOTLOOP_RANDOM_H
#define HOTLOOP_RANDOM_H

#include "maths.h"

#if defined(__NVCC__) && !defined(__CUDACC_RTC__)
#define HL_CURAND 1
#include <curand_kernel.h>
#else
#define HL_CURAND 0
#endif

typedef struct {
    uint32_t x, y, z, w;
} HlWords;

// What cuRAND's curand4 returns after curand_init(seed, subsequence, 4 * block).
HL_FN HlWords hl_philox(uint64_t seed, uint64_t subsequence, uint64_t block) {
#if HL_CURAND
    curandStatePhilox4_32_10_t state;
    curand_init(seed, subsequence, 4 * block, &state);
    uint4 drawn = curand4(&state);
    HlWords words = {drawn.x, drawn.y, drawn.z, drawn.w};
#else
    HlWords words = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)subsequence,
                     (uint32_t)(subsequence >> 32)};
    uint32_t key_low = (uint32_t)seed, key_high = (uint32_t)(seed >> 32);
    for (int32_t round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)0xd2511f53u * words.x;
        uint64_t second = (uint64_t)0xcd9e8d57u * words.z;
        words.x = (uint32_t)(second >> 32) ^ words.y ^ key_low;
        words.y = (uint32_t)second;
        words.z = (uint32_t)(first >> 32) ^ words.w ^ key_high;
        words.w = (uint32_t)first;
        key_low += 0x9e3779b9u;
        key_high += 0xbb67ae85u;
    }
#endif
    return words;
}

typedef struct {
    uint64_t seed, subsequence, block;
    HlWords words; // drawn and not yet handed out
    int32_t left;
} HlRng;

// purpose < 2^8, index < 2^56, counter < 2^42. A stream holds 2^22 draws.
HL_FN HlRng hl_rng(uint64_t seed, uint32_t purpose, uint64_t index, uint64_t counter) {
    HlRng rng = {seed, (uint64_t)purpose << 56 | index, counter << 20, {0, 0, 0, 0}, 0};
    return rng;
}

// The index that the stream was made for: in an environment, the number of the instance.
HL_FN uint64_t hl_rng_index(const HlRng *rng) { return rng->subsequence << 8 >> 8; }

HL_FN uint32_t hl_rng_bits(HlRng *rng) {
    if (rng->left == 0) {
        rng->words = hl_philox(rng->seed, rng->subsequence, rng->block++);
        rng->left = 4;
    }
    // Shifting, rather than indexing, keeps the words in registers.
    uint32_t bits = rng->words.x;
    rng->words.x = rng->words.y;
    rng->words.y = rng->words.z;
    rng->words.z = rng->words.w;
    rng->left--;
    return bits;
}

// From 0 to limit - 1.
HL_FN int32_t hl_rng_below(HlRng *rng, int32_t limit) {
    return (int32_t)((uint64_t)hl_rng_bits(rng) * (uint32_t)limit >> 32);
}

// Strictly between 0 and 1.
HL_FN float hl_rng_unit(HlRng *rng) {
    return ((float)(int32_t)(hl_rng_bits(rng) >> 9) + 0.5f) * (1.0f / 8388608);
}

HL_FN float hl_rng_uniform(HlRng *rng, float low, float high) {
    return fmaf(hl_rng_unit(rng), high - low, low);
}

// Two independent standard normal numbers (Box and Muller, 1958).
HL_FN void hl_rng_normals(HlRng *rng, float *first, float *second) {
    float radius = sqrtf(-2.0f * hl_log(hl_rng_unit(rng)));
    hl_sincos(2.0f * HL_PI * hl_rng_unit(rng), first, second);
    *first *= radius;
    *second *= radius;
}

HL_FN float hl_rng_normal(HlRng *rng) {
    float first, second;
    hl_rng_normals(rng, &first, &second);
    return first;
}

#endif
