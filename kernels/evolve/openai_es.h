// Moves the centre of a noise population up the gradient that Salimans et al. (2017) estimate:
//
//   g = sum over the n members of u noise / (n sigma)
//
// where u is the centred rank, from -1/2 to 1/2. Adam descends weight_decay centre - g.
#ifndef KERNELS_EVOLVE_OPENAI_ES_H
#define KERNELS_EVOLVE_OPENAI_ES_H

#include "kernels/evolve/population.h"
#include "kernels/evolve/ranking.h"
#include "kernels/optim/adam.h"

// Up to this many members, the weights of 32 pairs add up within 32 bits.
enum { OPENAI_MAX_SIZE = 1 << 25 };

typedef struct {
    int32_t population_size, rank;
    float sigma, learning_rate, weight_decay;
} OpenAiEsOptions;

typedef struct {
    OpenAiEsOptions options;
    Population population;
    const Ranked *by_score;
    Adam adam; // its parameters are the centre

    // A team sums one slice of the pairs for one tile of the genes. Shapes alone fix these.
    int32_t slices, tiles, tile;
    int32_t *ranks;    // [size]: 2 (size - 1) u, which is whole even where members tie
    double *sums;      // [slices][length]
    uint32_t *bundles; // low-rank noise: each team's current factors
} OpenAiEs;

#if !HL_GPU
// Needs the population's shape and kind of noise.
void openai_plan(OpenAiEs *openai, Memory *memory);
// Zeroes Adam's moments.
void openai_start(const OpenAiEs *openai, Queue *queue);
void openai_step(const OpenAiEs *openai, Queue *queue);
#endif

#endif
