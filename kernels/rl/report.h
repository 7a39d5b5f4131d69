// What the device tells the host at the end of an iteration, whatever the algorithm.
#ifndef KERNELS_RL_REPORT_H
#define KERNELS_RL_REPORT_H

#include "hotloop/core.h"

enum { REPORT_METRICS = 24 };

typedef struct {
    int64_t steps, iterations;
    int64_t latest_steps; // of the last iteration, where iterations differ
    uint64_t fault;       // 0, or a code that the algorithm can explain
    double mean_return;   // NaN before the first episode ends
    bool settled;         // mean_return rests on as many episodes as it ever will
    double metrics[REPORT_METRICS];
} Report;

#endif
