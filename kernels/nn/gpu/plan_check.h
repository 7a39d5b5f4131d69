// The cuDNN self-test: operands whose product is exact in bf16, and a hash to compare results by.
#ifndef KERNELS_NN_GPU_PLAN_CHECK_H
#define KERNELS_NN_GPU_PLAN_CHECK_H

#include "kernels/device/numbers.h"

// Of bf16, and a multiple of eight long.
typedef struct {
    void *numbers;
    int64_t count;
    int64_t terms; // in each sum that this array goes into
} PlanCheckArray;

typedef struct {
    void *numbers;
    uint64_t *print;
    int64_t vectors;
    uint64_t seed;
    uint32_t chance; // the probability of a non-zero number, in units of 2^-31
    int32_t threads;
    bool bf16;
} PlanCheck;

DECLARE_KERNEL(plan_check_draw, PlanCheck)
DECLARE_KERNEL(plan_check_hash, PlanCheck)

#if !HL_GPU
// Fills with -1, 0 and 1, so sparsely that sums stay within 256, where bf16 integers are exact.
void plan_check_fill(PlanCheckArray array, uint64_t seed, Queue *queue);
// Adds a hash of the numbers' values and positions to *print.
void plan_check_fingerprint(uint64_t *print, void *numbers, int64_t count, bool bf16, Queue *queue);
#endif

#endif
