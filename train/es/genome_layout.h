// Lays a brain out for a device: what each gene is, and where kernels find it.
#ifndef TRAIN_ES_GENOME_LAYOUT_H
#define TRAIN_ES_GENOME_LAYOUT_H

#include "kernels/evolve/low_rank.h"
#include "sim/vec_env.h"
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
    float *initial_params; // a genome to start from: weights of variance 1 / inputs, and no biases
} GenomeLayout;

bool genome_layout_build(GenomeLayout *genome_layout, const BrainOptions *options,
                         const EnvConfig *env_config, const Device *device, uint64_t seed,
                         Error *error);
// Declares the brain's tables on the device.
void genome_layout_plan(GenomeLayout *genome_layout, Memory *memory);
void genome_layout_close(GenomeLayout *genome_layout);

#endif
