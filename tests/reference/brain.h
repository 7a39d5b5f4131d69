// The evolved brains, restated in double precision from genomes in upstream's order. It shares no
// layout with the kernels, and takes from them only random masks and random numbers.
#ifndef TESTS_REFERENCE_BRAIN_H
#define TESTS_REFERENCE_BRAIN_H

#include "tests/support/harness.h"
#include "train/es/es.h"

// [rows][columns], with zeros where there is no gene, and a bias for each row.
typedef struct {
    int rows, columns;
    double *entries, *biases;
} Weights;

typedef struct {
    const BrainPart *part;
    int size;
    Weights input, recurrent, readout;
    double *state, *cell, *low, *high; // [size]
} ReferenceLayer;

// One individual in one episode. Its memory lasts until the test ends.
typedef struct {
    Test *t;
    const BrainOptions *options;
    const EnvConfig *env_config;
    RngKey origin;
    const float *genome;
    int genes, inputs, outputs, step, layer_count;
    Weights kernels[CONVOLUTIONS];
    ReferenceLayer layers[BRAIN_MAX_LAYERS];
} ReferenceBrain;

// At the start of an episode. A NULL genome is all zeros, which is enough to count the genes.
ReferenceBrain reference_brain(Test *t, const Trainer *trainer, const float *genome, RngKey origin);
// Takes a step, and gives the outputs.
const double *reference_forward(ReferenceBrain *brain, const float *obs);

// [rows][columns]
const uint8_t *reference_logarithmic_mask(Test *t, int rows, int columns, double base);

#endif
