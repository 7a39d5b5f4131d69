// Both trunks once more, in double precision and in PyTorch's layout, from their papers' tables.
#ifndef TESTS_REFERENCE_TRUNK_H
#define TESTS_REFERENCE_TRUNK_H

#include <stdbool.h>
#include <stdint.h>

enum { REFERENCE_MAX_LAYERS = 16 };

// Weights are [outputs][channels][height][width].
typedef struct {
    double *weights[REFERENCE_MAX_LAYERS], *biases[REFERENCE_MAX_LAYERS];
} ReferenceLayers;

typedef struct {
    bool impala; // or else NatureCNN
    bool same;   // pools are padded as by TensorFlow's SAME
    int height, width, channels, features;
    ReferenceLayers parameters, gradient;
    // If set, these make the choices, for element i of a map: whether the ReLU ahead of a layer is
    // open, and which of nine taps wins the pool after it.
    bool (*is_open)(const void *context, int layer, int i);
    int (*argmax)(const void *context, int layer, int i);
    const void *context;
} ReferenceTrunk;

// For one image of [channels][height][width]. With gradients, it adds to the gradient.
void reference_trunk(const ReferenceTrunk *trunk, const uint8_t *image, double *features,
                     const float *grads);

#endif
