// Trials on a batch of environments that step together. Each environment is a slot, which takes the
// next trial as soon as its own is over. No result depends on who took which.
#ifndef KERNELS_EVOLVE_LOCKSTEP_H
#define KERNELS_EVOLVE_LOCKSTEP_H

#include "kernels/evolve/episode_jobs.h"

typedef struct {
    int64_t job;
    int32_t step;
} EnvSlot;

typedef struct {
    uint64_t claimed, finished;
} JobCounts;

// The batch's origins and the tally start as zeros.
typedef struct {
    EpisodeJobs jobs;
    EnvSlot *slots;
    JobCounts *tally;
    float *weights, *states; // for each slot
    float *work;             // the same, or NULL where it fits in scratch memory
    int64_t work_floats;
} Lockstep;

// An item for each slot: stores the result of a trial that has ended, and takes another.
DECLARE_KERNEL(lockstep_assign, Lockstep)
// A team for each slot: leaves its action in the batch.
DECLARE_KERNEL(lockstep_forward, Lockstep)

#endif
