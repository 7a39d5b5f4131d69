// The numbers that an environment gives at the end of each episode, and their means.
//
// They are added up in fixed point, so the sums are the same in any order and on any ranks.
#ifndef KERNELS_RL_STATISTICS_H
#define KERNELS_RL_STATISTICS_H

#include "kernels/device/kernel.h"
#include "kernels/device/rank.h"

typedef struct {
    uint64_t whole, fraction, count; // the first is signed, and the second counts 2^-32
} StatisticSum;

// Environments spread over so many copies of the sums, which keeps their atomics apart.
enum { STATISTIC_STRIPES = 16 };

// NaN is left out.
HL_FN void statistic_add(StatisticSum *sum, float value) {
    if (value != value) return;
    const float limit = 1e12f;
    value = value < -limit ? -limit : value > limit ? limit : value;
    float whole = floorf(value);
    atomic_add(&sum->whole, (uint64_t)(int64_t)whole);
    if (value != whole)
        atomic_add(&sum->fraction, (uint64_t)(((double)value - whole) * 4294967296.0));
    atomic_add(&sum->count, 1);
}

typedef struct {
    StatisticSum *sums; // [ranks][STATISTIC_STRIPES][count]
    int32_t count;
    Rank rank;
    double *means; // [count]: NaN where nothing was added
} Statistics;

HL_FN int64_t statistics_per_rank(const Statistics *s) {
    return (int64_t)STATISTIC_STRIPES * s->count;
}

// An item for each statistic, once every rank's sums are there. It starts them anew.
DECLARE_KERNEL(statistics_conclude, Statistics)

#endif
