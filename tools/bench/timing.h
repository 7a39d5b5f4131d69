// How a benchmark starts a trainer, and times rounds of work.
#ifndef TOOLS_BENCH_TIMING_H
#define TOOLS_BENCH_TIMING_H

#include "tools/bench/bench.h"

typedef struct {
    void (*queue_round)(void *context);
    void *context;
    Queue *queue;
    int64_t round_steps; // 0 where the context is a trainer whose iterations differ
    Ranks *ranks;
} Workload;

// One round of acting, without learning.
static inline void workload_play(void *context) {
    Trainer *trainer = context;
    trainer->algorithm->diagnostics->play(trainer);
}

// The time is the slowest rank's, so that all decide alike how many rounds to run.
bool workload_time_rounds(const Workload *w, int64_t rounds, double *seconds, Error *error);
// Adds the steps of those rounds to *steps.
bool workload_count_steps(const Workload *w, int64_t rounds, int64_t *steps, Error *error);
// Adds samples of steps a second, after a warm-up.
bool workload_measure_rate(const Workload *w, double seconds, Measurement *m, Error *error);

// Starts a trainer whose configuration began at the time `began`. A measurement takes its
// configuration, start-up time and cost from the first trainer that it starts.
bool bench_start(Trainer *trainer, Device *device, TrainerMode mode, double began, Measurement *m,
                 Error *error);

#endif
