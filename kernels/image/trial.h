// Operands for which a product in bf16 is exact, and a fingerprint to compare its results by.
#ifndef KERNELS_IMAGE_TRIAL_H
#define KERNELS_IMAGE_TRIAL_H

#include "kernels/device/numbers.h"

// Of bf16, and a multiple of eight long.
typedef struct {
    void *numbers;
    int64_t count;
    int64_t terms; // in the sums that it must keep small
} TrialArray;

typedef struct {
    void *numbers;
    uint64_t *print;
    int64_t eights;
    uint64_t seed;
    uint32_t chance; // of a number that is not zero, in 2^-31
    int32_t threads;
    bool narrow;
} Trial;

DECLARE_KERNEL(trial_draw, Trial)
DECLARE_KERNEL(trial_hash, Trial)

#if !HL_GPU
// With -1, 0 and 1, and so many zeros that sums stay within 256, where bf16 holds whole numbers.
void trial_fill(TrialArray array, uint64_t seed, Queue *queue);
// Adds a hash of the numbers' values and places to *print.
void trial_fingerprint(uint64_t *print, void *numbers, int64_t count, bool narrow, Queue *queue);
#endif

#endif
