// What the device tells the host at the end of an iteration, whatever the algorithm.
#ifndef KERNELS_RL_REPORT_H
#define KERNELS_RL_REPORT_H

#include "hotloop/env.h"
#include "kernels/device/kernel.h"

// An algorithm's own come first, and then the environment's statistics.
enum { ALGORITHM_METRICS = 24, REPORT_METRICS = ALGORITHM_METRICS + HL_MAX_STATISTICS };

typedef struct {
    int64_t steps, iterations;
    int64_t latest_steps; // of the last iteration, where iterations differ
    uint64_t fault;       // 0, or a code that the algorithm can explain
    double mean_return;   // NaN before the first episode ends
    bool settled;         // mean_return rests on as many episodes as it ever will
    double metrics[REPORT_METRICS];
} Report;

// To the host's memory. Unlike a copy, a kernel can be shared by many runs.
typedef struct {
    Report *to;
    const Report *from;
} ReportPost;

DECLARE_KERNEL(report_post, ReportPost) // an item for each 8 bytes

#endif
