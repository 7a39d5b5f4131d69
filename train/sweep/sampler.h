// Chooses a trial's point: at random, or by the tree-structured Parzen estimator (Bergstra et al.,
// 2011) with Optuna's default constants.
#ifndef TRAIN_SWEEP_SAMPLER_H
#define TRAIN_SWEEP_SAMPLER_H

#include "train/sweep/points.h"

// An earlier trial. One that got further is better, and of equals the one with the higher score.
typedef struct {
    const double *point;
    int32_t progress;
    double score;
} Observation;

// The progress of those without a score. One that is still running keeps others away from its
// point.
enum { PROGRESS_FAILED = -1, PROGRESS_PENDING = -2 };

// Until this many trials have ended, points are drawn at random.
enum { SAMPLER_STARTUP = 10 };

// `seen` is in the order of the trials.
bool sampler_suggest(const Space *space, const Observation *seen, int32_t count, uint64_t seed,
                     int64_t trial, double *point, Error *error);
// Like sampler_suggest, but avoids taken points while any are left. Marks the point as taken.
bool sampler_suggest_new(PointSet *taken, const Observation *seen, int32_t count, uint64_t seed,
                         int64_t trial, double *point, Error *error);

#endif
