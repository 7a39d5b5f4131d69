// Orders a generation's candidates.
#ifndef KERNELS_EVOLVE_RANKING_H
#define KERNELS_EVOLVE_RANKING_H

#include "kernels/device/kernel.h"

typedef struct {
    double score;
    int32_t member;
} Ranked;

// Both orders put the best first, the earlier of equal members first, and NaN fitness last.
typedef struct {
    int32_t size;
    double efficiency_weight;
    double *fitness; // [size]: mean raw return, or NaN
    int64_t *steps;  // [size]
    Ranked *by_fitness;
    Ranked *by_score; // rank(fitness) + efficiency_weight rank(-steps), in dense ranks
} Ranking;

#endif
