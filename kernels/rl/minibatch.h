// Samples minibatches by a keyed permutation, computed one index at a time with no table or sort.
//
// The permutation is a Feistel network over the next power of two, applied again until the result
// is in range (cycle walking: Black and Rogaway, 2002). That takes under two passes on average.
#ifndef KERNELS_RL_MINIBATCH_H
#define KERNELS_RL_MINIBATCH_H

#include "hotloop/random.h"
#include "kernels/device/kernel.h"
#include "kernels/device/rank.h"

typedef struct {
    HlWords key;
    uint32_t size;
    uint32_t low_bits, low_mask, high_mask;
} Shuffle;

HL_FN Shuffle shuffle_create(uint64_t seed, uint32_t stream, uint64_t counter, uint32_t size) {
    // Halves of fewer than three bits would reach too few of the permutations.
    uint32_t bits = 6;
    while (bits < 32 && (size - 1) >> bits) bits++;
    Shuffle shuffle = {hl_philox(seed, (uint64_t)RANDOM_SHUFFLE << 56 | stream, counter), size,
                       bits / 2, (1u << bits / 2) - 1, (1u << (bits - bits / 2)) - 1};
    return shuffle;
}

HL_FN uint32_t shuffle_mix(uint32_t half, uint32_t key) {
    uint32_t mixed = (half + key) * 0x9e3779b1u;
    return (mixed ^ mixed >> 15) * 0x85ebca6bu >> 16;
}

HL_FN uint32_t shuffle_index(const Shuffle *s, uint32_t index) {
    do {
        uint32_t low = index & s->low_mask, high = index >> s->low_bits;
        high ^= shuffle_mix(low, s->key.x) & s->high_mask;
        low ^= shuffle_mix(high, s->key.y) & s->low_mask;
        high ^= shuffle_mix(low, s->key.z) & s->high_mask;
        low ^= shuffle_mix(high, s->key.w) & s->low_mask;
        index = high << s->low_bits | low;
    } while (index >= s->size);
    return index;
}

// How one rollout's samples are split into minibatches. The last of an epoch may be short. Each
// rank takes `batch_size` samples from its own rollout; together they are one global minibatch.
typedef struct {
    uint64_t seed;
    const int64_t *rollouts; // completed so far, which keys the shuffles
    int32_t samples, batch_size, minibatches, epochs;
    Rank rank;
    // A recurrent network samples whole sequences of `length` steps. Otherwise these three are 0.
    int32_t sequences, length, envs;
} MinibatchSampler;

typedef struct {
    Shuffle shuffle;
    int32_t begin, size;
} MinibatchIndices;

// `minibatch` counts through all the epochs.
HL_FN MinibatchIndices minibatch_indices(const MinibatchSampler *sampler, int64_t minibatch) {
    int32_t begin = (int32_t)(minibatch % sampler->minibatches) * sampler->batch_size;
    int64_t epoch = *sampler->rollouts * sampler->epochs + minibatch / sampler->minibatches;
    MinibatchIndices indices = {
        shuffle_create(sampler->seed, sampler->rank.index, epoch,
                       sampler->sequences ? sampler->sequences : sampler->samples),
        begin, MIN(sampler->batch_size, sampler->samples - begin)};
    return indices;
}

HL_FN int64_t minibatch_index(const MinibatchIndices *indices, int32_t i) {
    return shuffle_index(&indices->shuffle, indices->begin + i);
}

// minibatch_index for a sampler that may have sequences, whose steps are consecutive values of i.
HL_FN int64_t sampler_index(const MinibatchSampler *sampler, const MinibatchIndices *indices,
                            int32_t i) {
    if (!sampler->sequences) return minibatch_index(indices, i);
    int64_t sequence = shuffle_index(&indices->shuffle, (indices->begin + i) / sampler->length);
    return (sequence / sampler->envs * sampler->length + i % sampler->length) * sampler->envs +
           sequence % sampler->envs;
}

#endif
