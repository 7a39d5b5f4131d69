// Trials on a batch of environments that step together. Each environment is a seat, which takes the
// next trial as soon as its own is over. No result depends on who took which.
#ifndef KERNELS_EVOLVE_LOCKSTEP_H
#define KERNELS_EVOLVE_LOCKSTEP_H

#include "kernels/evolve/trials.h"

typedef struct {
    int64_t trial;
    int32_t step;
} Seat;

typedef struct {
    uint64_t claimed, finished;
} Tally;

// The batch's origins and the tally start as zeros.
typedef struct {
    Trials trials;
    Seat *seats;
    Tally *tally;
    float *weights, *states; // for each seat
    float *work;             // the same, or NULL where it fits in scratch memory
    int64_t work_floats;
} Lockstep;

// An item for each seat: stores the result of a trial that has ended, and takes another.
DECLARE_KERNEL(lockstep_admit, Lockstep)
// A team for each seat: leaves its action in the batch.
DECLARE_KERNEL(lockstep_think, Lockstep)

#endif
