// The double-precision GEMM with which CMA-ES samples, factorises and adapts its covariance.
//
// Every entry is a chain of fused multiply-adds in the order of k. Tiling therefore changes no bit,
// and each device tiles as suits it.
#ifndef KERNELS_EVOLVE_CMA_GEMM_H
#define KERNELS_EVOLVE_CMA_GEMM_H

#include "kernels/device/kernel.h"

enum { STRIP_WIDTH = 64, TILE_CELLS = STRIP_WIDTH * STRIP_WIDTH };

// A matrix cut into strips of columns, [strip][row][STRIP_WIDTH], so that each operand of a tile is
// contiguous. Padding holds zeros.
typedef struct {
    double *cells;
    // Rows in a strip; 0 for an upper triangle, whose strips end at the diagonal tile.
    int64_t height;
} TiledMatrix;

HL_FN int64_t strip_count(int64_t columns) { return DIVIDE_UP(columns, STRIP_WIDTH); }

HL_FN int64_t triangle_cells(int64_t strips) { return strips * (strips + 1) / 2 * TILE_CELLS; }

HL_FN double *strip_row(TiledMatrix m, int64_t strip, int64_t row) {
    return m.cells + (m.height ? strip * m.height * STRIP_WIDTH : triangle_cells(strip)) +
           row * STRIP_WIDTH;
}

HL_FN double *tiled_cell(TiledMatrix m, int64_t row, int64_t column) {
    return strip_row(m, column / STRIP_WIDTH, row) + column % STRIP_WIDTH;
}

// out[i][j] = keep from[i][j] + sum_k a[k][i] b[k][j], wherever `out` has cells.
typedef struct {
    TiledMatrix out, a, b; // `out` has whole tiles
    double *from;          // laid out as `out`, or NULL for zeros
    double keep;
    const double *fade;                  // multiplies `keep`, unless it is NULL
    int32_t first_row, end_row, columns; // first_row starts a tile
    int32_t first_k, end_k;
} TiledGemm;

DECLARE_KERNEL(tiled_gemm, TiledGemm)

#if !HL_GPU
void tiled_gemm_run(const TiledGemm *product, Queue *queue);
#endif

#endif
