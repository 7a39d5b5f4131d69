// The blocked Cholesky factorisation of a covariance C, as U^T U = C + CHOLESKY_RIDGE diag(C).
//
// The ridge bounds the condition number of the correlations, so that rounding cannot make a
// singular C indefinite. Even an indefinite one gives a finite U, if its diagonal is positive.
#ifndef KERNELS_EVOLVE_CHOLESKY_H
#define KERNELS_EVOLVE_CHOLESKY_H

#include "kernels/evolve/cma_gemm.h"

#define CHOLESKY_RIDGE 1e-12

typedef struct {
    TiledMatrix covariance, factor; // upper triangles
    int32_t size;
    int32_t panel; // the row of tiles that a launch finishes
} Cholesky;

DECLARE_KERNEL(cholesky_pivot, Cholesky)
DECLARE_KERNEL(cholesky_solve, Cholesky)

#if !HL_GPU
// The factor's padding must hold zeros. Zeros are written below its diagonal too.
void cholesky_factorise(TiledMatrix covariance, TiledMatrix factor, int32_t size, Queue *queue);
#endif

#endif
