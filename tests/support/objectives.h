// Standard functions on which samplers are compared.
#ifndef TESTS_SUPPORT_OBJECTIVES_H
#define TESTS_SUPPORT_OBJECTIVES_H

#include "train/sweep/sampler.h"

typedef struct {
    const char *name;
    const char *optimizer; // in JSON
    double (*height)(const double *point);
    double least;
} Objective;

// Ends with zeros.
extern const Objective objectives[];

// How far the lowest of so many trials is above the minimum. NaN if something fails.
double objective_regret(const Objective *objective, bool learns, int32_t jobs, uint64_t seed);

#endif
