// Lays a brain out for a device: what each gene is, and where kernels find it.
#ifndef TRAIN_ES_BLUEPRINT_H
#define TRAIN_ES_BLUEPRINT_H

#include "kernels/evolve/shared_network.h"
#include "sim/sim.h"
#include "train/es/masks.h"

enum { BRAIN_MAX_GENES = 1 << 24, BRAIN_MAX_ENTRIES = 1 << 26 };

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    Brain brain;
    int32_t factor_count, table_size;
    Mask masks[CTRNN_MATRICES];
    GenomeLayer dense[BRAIN_MAX_LAYERS]; // for the layers of a feed-forward brain
    // On the host.
    int32_t *places, *tables;
    GeneFactors *factors;
    float *scaling;
    float *guess; // a genome to start from: weights of variance 1 / inputs, and no biases
} Blueprint;

bool blueprint_draw(Blueprint *blueprint, const BrainOptions *options, const Task *task,
                    const Device *device, uint64_t seed, Error *error);
// Declares the brain's tables on the device.
void blueprint_plan(Blueprint *blueprint, Memory *memory);
void blueprint_close(Blueprint *blueprint);

#endif
