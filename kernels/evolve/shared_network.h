// Arguments and sizes of the tensor kernel in which a population shares one network's products.
#ifndef KERNELS_EVOLVE_SHARED_NETWORK_H
#define KERNELS_EVOLVE_SHARED_NETWORK_H

#include "kernels/evolve/trials.h"

enum { SHARED_LAYERS = 3, SHARED_HIDDEN = 64, SHARED_INPUTS = 128, SHARED_OUTPUTS = 16 };
enum { SHARED_WARPS = 8 };

// A dense layer as the genome holds it. Its biases are one more column, with the last factor.
typedef struct {
    int32_t inputs, outputs;
    int32_t weights, biases;             // genes; the second is negative if there are none
    int32_t row_factors, column_factors; // the first of each
} GenomeLayer;

// The population has noise of rank 1, or one member.
typedef struct {
    Trials trials;
    GenomeLayer layers[SHARED_LAYERS];
} SharedNetwork;

// Matrices are kept in blocks of 16 x 16. These count the blocks along a layer's two sides.
HL_FN int32_t shared_input_blocks(const SharedNetwork *a, int32_t layer) {
    return layer == 0 ? DIVIDE_UP(a->layers[0].inputs, 16) : SHARED_HIDDEN / 16;
}

HL_FN int32_t shared_output_blocks(int32_t layer) {
    return (layer == SHARED_LAYERS - 1 ? SHARED_OUTPUTS : SHARED_HIDDEN) / 16;
}

// A warp plays 32 trials: one run of 16 pairs, or 32 runs of the only member.
HL_FN int64_t shared_warp_count(const Trials *t) {
    return t->population.noise ? DIVIDE_UP(t->count / t->runs, 32) * t->runs
                               : DIVIDE_UP(t->count, 32);
}

// A block holds the biases, each twice, and the weights, and then an area for each warp.
enum { SHARED_BIAS_BYTES = 8 * SHARED_LAYERS * SHARED_HIDDEN };

HL_FN int32_t shared_network_bytes(const SharedNetwork *a) {
    const int32_t wide = SHARED_HIDDEN / 16;
    return SHARED_BIAS_BYTES + 512 * wide * (shared_input_blocks(a, 0) + wide + 1);
}

// For a tile of 8 pairs, each layer has a slice of 256 bytes for every block of inputs and of
// outputs, and one for the biases' column.
HL_FN int32_t shared_tile_slices(const SharedNetwork *a) {
    return shared_input_blocks(a, 0) + 4 * (SHARED_HIDDEN / 16) + 1 + SHARED_LAYERS;
}

// A lane's view, outputs and action, in words. It is odd, so that lanes meet in no bank.
HL_FN int32_t shared_row_pitch(const SharedNetwork *a) {
    const Trials *t = &a->trials;
    int32_t words = t->batch.view.words + a->layers[SHARED_LAYERS - 1].outputs + t->space.count;
    return MAX(words, factor_words(&t->population) / 2) | 1;
}

HL_FN int32_t shared_warp_bytes(const SharedNetwork *a) {
    return 2 * 256 * shared_tile_slices(a) + 32 * 4 * shared_row_pitch(a);
}

#endif
