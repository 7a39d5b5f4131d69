// The hall of fame: the distinct genomes with the best raw fitness of the whole run.
#ifndef KERNELS_EVOLVE_HALL_H
#define KERNELS_EVOLVE_HALL_H

#include "kernels/device/kernel.h"

typedef struct {
    double fitness;
    int64_t generation;
    int64_t row; // of Hall.genomes
} Famous;

typedef struct {
    int32_t capacity, length;
    int64_t *count;
    Famous *members; // [capacity], the best first
    float *genomes;  // [hall_rows][length]
} Hall;

HL_FN int64_t hall_rows(const Hall *hall) { return hall->capacity + 1; }

#endif
