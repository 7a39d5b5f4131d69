// Arguments and sizes of the tensor kernel for noise of rank 1, where one GEMM serves many members.
#ifndef KERNELS_EVOLVE_LOW_RANK_H
#define KERNELS_EVOLVE_LOW_RANK_H

#include "kernels/evolve/episode_jobs.h"

// Scratch memory may set a lower limit to the width.
enum { LOW_RANK_LAYERS = 5, LOW_RANK_WIDTH = 1024, LOW_RANK_WARPS = 8 };
// A hidden layer is computed in chunks of this many units, and the last layer in chunks of 16.
enum { LOW_RANK_CHUNK = 64 };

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
    int32_t last; // the index of the output layer

    // For a GPU, from low_rank_lay_out. A block's shared memory holds the biases, each twice, then
    // the weights, and then an area for each warp. That holds its two tiles' slices of factors,
    // two layers' activations, and a row for each lane.
    int32_t bias_bytes, block_bytes, warp_bytes;
    int32_t slices; // of 256 bytes: for each layer one for the biases, and one for each block of
                    // inputs and of outputs
    int32_t widest; // blocks of a hidden layer, or 0 if the activations stay in registers
    int32_t pitch;  // of a lane's row of observation, outputs and action, in words
} LowRankEpisodes;

// Matrices are kept in blocks of 16 x 16. These count the blocks along a chunk's and a layer's
// sides.
HL_FN int32_t low_rank_chunk_blocks(const LowRankEpisodes *a, int32_t layer) {
    return layer == a->last ? 1 : LOW_RANK_CHUNK / 16;
}

HL_FN int32_t low_rank_output_blocks(const LowRankEpisodes *a, int32_t layer) {
    const int32_t outputs = a->layers[layer].outputs;
    return layer == a->last ? DIVIDE_UP(outputs, 16) : ROUND_UP(outputs, LOW_RANK_CHUNK) / 16;
}

HL_FN int32_t low_rank_input_blocks(const LowRankEpisodes *a, int32_t layer) {
    return layer == 0 ? DIVIDE_UP(a->layers[0].inputs, 16) : low_rank_output_blocks(a, layer - 1);
}

// A warp plays 32 jobs: one run of 16 pairs, or 32 runs of the only member.
HL_FN int64_t low_rank_warp_count(const EpisodeJobs *t) {
    return t->population.noise ? DIVIDE_UP(t->count / t->runs, 32) * t->runs
                               : DIVIDE_UP(t->count, 32);
}

// The pitch is odd, to avoid bank conflicts.
HL_FN void low_rank_lay_out(LowRankEpisodes *a) {
    const EpisodeJobs *t = &a->jobs;
    const int32_t outputs = a->layers[a->last].outputs;
    a->bias_bytes = a->block_bytes = a->slices = a->widest = 0;
    for (int32_t i = 0; i <= a->last; i++) {
        const int32_t down = low_rank_output_blocks(a, i), across = low_rank_input_blocks(a, i);
        a->bias_bytes += 128 * down;
        a->block_bytes += 128 * down + 512 * down * across;
        a->slices += 1 + across + down;
        if (i < a->last) a->widest = MAX(a->widest, down);
    }
    if (a->last == 2 && a->widest == LOW_RANK_CHUNK / 16 && outputs <= 16) a->widest = 0;
    a->pitch =
        MAX(t->batch.obs.words + outputs + t->space.count, factor_words(&t->population) / 2) | 1;
    a->warp_bytes = 2 * 256 * a->slices + 2 * 512 * a->widest + 32 * 4 * a->pitch;
}

#endif
