// IMPALA's decisions and its report, all made on the device.
#ifndef TRAIN_IMPALA_KERNELS_CONTROL_H
#define TRAIN_IMPALA_KERNELS_CONTROL_H

#include "kernels/optim/rmsprop.h"
#include "kernels/rl/episodes.h"
#include "kernels/rl/report.h"
#include "train/impala/kernels/unrolls.h"
#include "train/impala/kernels/vtrace.h"

typedef struct {
    int64_t rounds, updates;
} ImpalaCounters;

// One round's updates. It starts as zeros.
typedef struct {
    int64_t done, lags, most_lag;
    double sums[VTRACE_TERMS];
    int32_t fault; // a FaultKind, or 0
} ImpalaRound;

typedef struct {
    UnrollSchedule schedule;
    Rank rank;
    int32_t steps;                              // of an unroll
    int32_t frames_per_step, frames_per_length; // per unit of Episode.length
    int64_t budget;                             // frames
    float learning_rate, baseline_cost, entropy_cost;

    RmsProp optimizer;     // the loss terms follow its gradient
    const double *squares; // from gradient_sum
    ImpalaCounters *counters;
    ImpalaRound *round;
} ImpalaControl;

DECLARE_KERNEL(impala_decide, ImpalaControl) // one team, after each gradient

// In the order of Report.metrics.
typedef enum {
    IMPALA_EPISODE_RETURN,
    IMPALA_EPISODE_FRAMES,
    IMPALA_LEARNING_RATE,
    IMPALA_TOTAL_LOSS,
    IMPALA_POLICY_LOSS,
    IMPALA_BASELINE_LOSS,
    IMPALA_ENTROPY,
    IMPALA_RHO,
    IMPALA_MEAN_LAG,
    IMPALA_MOST_LAG,
    IMPALA_UPDATES,
    IMPALA_METRICS
} ImpalaMetric;

typedef struct {
    ImpalaControl control;
    EpisodeWindow window;
    bool after_round; // otherwise only what a checkpoint holds is reported
    Report *report;
    const uint64_t *faults; // of every rank's actors
} ImpalaReportArgs;

// One team; after a round it also resets ImpalaRound.
DECLARE_KERNEL(impala_report, ImpalaReportArgs)

enum { IMPALA_CONTROL_LANES = 256 };

#endif
