// What the device tells the host at the end of an iteration, whatever the algorithm.
#ifndef KERNELS_RL_REPORT_H
#define KERNELS_RL_REPORT_H

#include "hotloop/env.h"
#include "kernels/device/kernel.h"

// An algorithm's own come first. The host follows them with the means of the environment's
// statistics since the log's last row.
enum { ALGORITHM_METRICS = 24, REPORT_METRICS = ALGORITHM_METRICS + HL_MAX_STATISTICS };

typedef struct {
    double sum, count;
} StatisticTotal;

typedef struct {
    int64_t steps, iterations;
    int64_t latest_steps; // of the last iteration, where iterations differ
    uint64_t fault;       // 0, or a code that the algorithm can explain
    double mean_return;   // NaN until there is a fair sample of episodes
    bool settled;         // mean_return rests on as many episodes as it ever will
    double metrics[REPORT_METRICS];
    StatisticTotal statistics[HL_MAX_STATISTICS]; // of the episodes that this iteration reports
    uint64_t cut_episodes; // for having no limit, on this rank since its start
} Report;

// To the host's memory. Unlike a copy, a kernel can be shared by many runs.
typedef struct {
    Report *to;
    const Report *from;
} ReportPost;

DECLARE_KERNEL(report_post, ReportPost) // an item for each 8 bytes

#endif
