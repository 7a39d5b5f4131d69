// `train --tune`: trains with ever more environments, each for the same time, and compares how fast
// they learn. It writes no files.
#ifndef TOOLS_TUNE_TUNE_H
#define TOOLS_TUNE_TUNE_H

#include "train/run/trainer.h"

enum { TUNE_MAX_TRIALS = 8, TUNE_STAGES = 4, TUNE_EPISODES = 32 };

typedef struct {
    json_t *changes; // to the given settings; none in the first trial
    int64_t steps;
    double seconds;
    double returns[TUNE_STAGES]; // of an evaluation at each tuning_stage_end
    double score;                // their mean; NaN after a failure
    Error failure;
} TuneTrial;

// It starts as zeros, and the caller sets the first four.
typedef struct {
    double seconds; // of training, for each trial
    const volatile sig_atomic_t *interrupted;
    void (*show)(const TuneTrial *trial); // as each ends; may be NULL
    Device *device;

    TuneTrial trials[TUNE_MAX_TRIALS];
    int32_t count;
    const TuneTrial *best; // NULL if none has a score
} Tuning;

// Each stage ends four times as late as the one before. So trials differ in their scores whether
// the task is learnt early or late.
static inline double tuning_stage_end(const Tuning *tuning, int stage) {
    return tuning->seconds / (1 << 2 * (TUNE_STAGES - 1 - stage));
}

// `model` is a configured trainer, whose algorithm has `widen`. A trial that diverges or does not
// fit is no failure of the whole.
bool tuning_run(Tuning *tuning, const Trainer *model, Error *error);
void tuning_release(Tuning *tuning);

#endif
