// CMA-ES (Hansen, 2016) without negative weights. A member is mean + sigma y, where y = U^T z,
// z is standard normal and U^T U = C. The step-size path follows z, which needs no
// eigendecomposition (Krause, Arbones and Igel, 2016). A diagonal C is sep-CMA-ES (Ros and Hansen,
// 2008).
#ifndef KERNELS_EVOLVE_CMA_H
#define KERNELS_EVOLVE_CMA_H

#include "kernels/evolve/cma_gemm.h"
#include "kernels/evolve/population.h"
#include "kernels/evolve/ranking.h"

// Bounds on the largest standard deviation of a gene, sigma sqrt(max C[i][i]).
#define CMA_LEAST_SPREAD 1e-30
#define CMA_MOST_SPREAD 1e12

typedef struct {
    double sigma;
    double path_variance; // the variance that the step-size path has reached: 1 - (1 - cs)^(2
                          // generations)
} CmaStep;

typedef struct {
    double weight_sum, mu_effective;
    double cc, cs, c1, cmu, damping;
    double expected_norm, stall_norm; // of the step-size path
} CmaRates;

typedef struct {
    Population population;
    float *genomes, *policy;
    const Ranked *ranked;
    int32_t mu;
    int32_t columns; // of the current cell kernel's matrix
    bool diagonal;
    CmaRates rates;
    double first_sigma;
    bool seeded;

    CmaStep *step;
    double *mean; // padded to whole strips
    double *sigma_path, *covariance_path;
    TiledMatrix covariance; // an upper triangle, or one row if it is diagonal

    // Recomputed in every generation.
    double *shift;        // sum_r w_r y_r over the best mu
    double *path_squares; // [strips]: parts of the step-size path's squared norm
    double *decay;        // of the old covariance
    // Rows sqrt(cmu w_r) y_r, then sqrt(c1) covariance_path. If C is diagonal, the one row cmu
    // sum_r w_r y_r^2.
    TiledMatrix selected;
    TiledMatrix factor;  // U; this and the rest only for a full C
    TiledMatrix normals; // z, a column for each member
    TiledMatrix offsets; // y, a row for each member
} Cma;

// The recombination weight of a rank, counted from 0, before the weights are normalised.
HL_FN double cma_weight(int32_t mu, int32_t rank) {
    return hl_log((float)((mu + 0.5) / (rank + 1)));
}

// Genomes are padded to whole quads, since one Philox block gives four normal numbers.
HL_FN int32_t cma_quads(const Cma *cma) { return (cma->population.length - 1) / 4 + 1; }

HL_FN double *cma_variance(const Cma *cma, int64_t gene) {
    return tiled_cell(cma->covariance, cma->diagonal ? 0 : gene, gene);
}

// The diagonal of U, if C is diagonal.
HL_FN double cma_deviation(const Cma *cma, int64_t gene) {
    return sqrtf((float)cma->covariance.cells[gene]);
}

DECLARE_KERNEL(cma_sample_normals, Cma)
DECLARE_KERNEL(cma_place_full, Cma)
DECLARE_KERNEL(cma_place_diagonal, Cma)
DECLARE_KERNEL(cma_begin, Cma)
DECLARE_KERNEL(cma_recombine, Cma)
DECLARE_KERNEL(cma_adapt, Cma)
DECLARE_KERNEL(cma_steady, Cma)

#if !HL_GPU
void cma_reset(const Cma *cma, Queue *queue);
void cma_sample(const Cma *cma, Queue *queue);
void cma_update(const Cma *cma, Queue *queue);
#endif

#endif
