// Arguments and sizes of the tensor kernel for noise of rank 1, where one GEMM serves many members.
#ifndef KERNELS_EVOLVE_LOW_RANK_H
#define KERNELS_EVOLVE_LOW_RANK_H

#include "kernels/evolve/episode_jobs.h"

enum { LOW_RANK_LAYERS = 3, LOW_RANK_HIDDEN = 64, LOW_RANK_INPUTS = 128, LOW_RANK_OUTPUTS = 16 };
enum { LOW_RANK_WARPS = 8 };

// A dense layer as the genome holds it. Its biases are one more column, with the last factor.
typedef struct {
    int32_t inputs, outputs;
    int32_t weights, biases; // index of the first gene; `biases` is negative if there are none
    int32_t row_factors, column_factors; // index of the first factor
} GenomeLayer;

// The population has noise of rank 1, or one member.
typedef struct {
    EpisodeJobs jobs;
    GenomeLayer layers[LOW_RANK_LAYERS];
} LowRankEpisodes;

// Matrices are kept in blocks of 16 x 16. These count the blocks along a layer's two sides.
HL_FN int32_t low_rank_input_blocks(const LowRankEpisodes *a, int32_t layer) {
    return layer == 0 ? DIVIDE_UP(a->layers[0].inputs, 16) : LOW_RANK_HIDDEN / 16;
}

HL_FN int32_t low_rank_output_blocks(int32_t layer) {
    return (layer == LOW_RANK_LAYERS - 1 ? LOW_RANK_OUTPUTS : LOW_RANK_HIDDEN) / 16;
}

// A warp plays 32 jobs: one run of 16 pairs, or 32 runs of the only member.
HL_FN int64_t low_rank_warp_count(const EpisodeJobs *t) {
    return t->population.noise ? DIVIDE_UP(t->count / t->runs, 32) * t->runs
                               : DIVIDE_UP(t->count, 32);
}

// Shared memory holds the biases, each twice, and the weights, and then an area for each warp.
enum { LOW_RANK_BIAS_BYTES = 8 * LOW_RANK_LAYERS * LOW_RANK_HIDDEN };

HL_FN int32_t low_rank_bytes(const LowRankEpisodes *a) {
    const int32_t wide = LOW_RANK_HIDDEN / 16;
    return LOW_RANK_BIAS_BYTES + 512 * wide * (low_rank_input_blocks(a, 0) + wide + 1);
}

// For a tile of 8 pairs, each layer has a slice of 256 bytes for every block of inputs and of
// outputs, and one for the biases' column.
HL_FN int32_t low_rank_tile_slices(const LowRankEpisodes *a) {
    return low_rank_input_blocks(a, 0) + 4 * (LOW_RANK_HIDDEN / 16) + 1 + LOW_RANK_LAYERS;
}

// A lane's observation, outputs and action, in words. It is odd, to avoid bank conflicts.
HL_FN int32_t low_rank_row_pitch(const LowRankEpisodes *a) {
    const EpisodeJobs *t = &a->jobs;
    int32_t words = t->batch.obs.words + a->layers[LOW_RANK_LAYERS - 1].outputs + t->space.count;
    return MAX(words, factor_words(&t->population) / 2) | 1;
}

HL_FN int32_t low_rank_warp_bytes(const LowRankEpisodes *a) {
    return 2 * 256 * low_rank_tile_slices(a) + 32 * 4 * low_rank_row_pitch(a);
}

#endif
