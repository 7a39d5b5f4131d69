// A (mu + lambda) evolution strategy whose genomes carry their own rates of mutation.
//
// The brain's genes are followed by two strategy genes, q and s, or by one s for each of them.
#ifndef KERNELS_EVOLVE_BREEDING_H
#define KERNELS_EVOLVE_BREEDING_H

#include "kernels/evolve/hall.h"

typedef struct {
    int32_t mu, lambda_, tournsize, extra_from_hof;
    float mutpb, initial_gene_range;
    bool strategy_parameter_per_gene;
} BreedingOptions;

typedef struct {
    BreedingOptions options;
    int32_t genes; // of the brain
    Population population;
    Hall hall;
    const Ranked *by_score;
    float *parents;    // [mu][length]
    float *candidates; // [mu + lambda_][length]: the population's genomes, parents first
    int64_t *guests;   // [extra_from_hof]: rows of the hall that have joined the mating pool
    float *policy;     // [genes]
    bool seeded;       // the first parents take their brain from the policy
} Breeding;

#if !HL_GPU
void breeding_start(const Breeding *breeding, Queue *queue);
// Fills the candidates.
void breeding_breed(const Breeding *breeding, Queue *queue);
// Fills the parents and the policy.
void breeding_select(const Breeding *breeding, Queue *queue);
#endif

#endif
