// U[i][j] = -R[i][j] / U[i][i] and U[i][i] = sqrt(-R[i][i]), where the remainder is
// R[i][j] = -C[i][j] + sum_{k < i} U[k][i] U[k][j]. Rows of the factor hold their remainders until
// they are finished, a panel of STRIP_WIDTH rows at a time.
#include "kernels/evolve/cholesky.h"

// The columns that one lane keeps in registers.
enum { OWN = HL_GPU ? 1 : STRIP_WIDTH };

// Finishes a tile in scratch memory. `head` is the panel's diagonal tile, which may be this one.
HL_FN void finish_tile(const Cholesky *c, int64_t strip, bool is_head, HlTeam team) {
    double *tile = (double *)team.scratch, *head = is_head ? tile : tile + TILE_CELLS;
    double *variances = head + TILE_CELLS, limits[OWN];
    int64_t top = (int64_t)c->panel * STRIP_WIDTH;
    int32_t rows = (int32_t)MIN(STRIP_WIDTH, c->size - top), own = team.lane * OWN;
    double *out = strip_row(c->factor, strip, top), sign = top ? 1.0 : -1.0;
    const double *from = top ? out : strip_row(c->covariance, strip, 0);
    const double *finished_head = strip_row(c->factor, c->panel, top);
    const double *diagonal = strip_row(c->covariance, strip, strip * STRIP_WIDTH);

    GPU_UNROLL(16)
    HL_EACH (team, i, rows * STRIP_WIDTH) {
        tile[i] = sign * from[i];
        if (!is_head) head[i] = finished_head[i];
    }
    // In exact arithmetic |U[i][j]| <= sqrt(C[j][j]) and -R[i][i] >= ridge C[i][i].
    for (int32_t j = 0; j < OWN; j++) {
        double variance = diagonal[(own + j) * (STRIP_WIDTH + 1)];
        limits[j] = 2 * sqrt(variance);
        if (is_head) variances[own + j] = variance;
    }
    hl_sync(team);

    for (int32_t i = 0; i < rows; i++) {
        double sums[OWN], *row = tile + i * STRIP_WIDTH + own, pivot = head[i * STRIP_WIDTH + i];
        for (int32_t j = 0; j < OWN; j++) sums[j] = row[j];
        GPU_UNROLL(8)
        for (int32_t k = 0; k < i; k++) {
            double above = head[k * STRIP_WIDTH + i];
            if (is_head) pivot = fma(above, above, pivot);
            for (int32_t j = 0; j < OWN; j++)
                sums[j] = fma(above, tile[k * STRIP_WIDTH + own + j], sums[j]);
        }
        if (is_head) pivot = sqrt(MAX(-pivot, 0.0) + CHOLESKY_RIDGE * variances[i]);
        double scale = -1 / pivot;
        for (int32_t j = 0; j < OWN; j++) {
            double entry = MAX(MIN(sums[j] * scale, limits[j]), -limits[j]);
            sums[j] = !is_head || own + j > i ? entry : own + j == i ? pivot : 0.0;
        }
        // Other lanes may still be reading the diagonal's remainder.
        for (int32_t j = 0; j < OWN; j++)
            if (!is_head || own + j != i) row[j] = sums[j];
        for (int32_t j = 0; j < OWN; j++) out[i * STRIP_WIDTH + own + j] = sums[j];
        if (is_head) hl_sync(team);
    }
}

HL_FN void cholesky_pivot(const Cholesky *c, int64_t index, HlTeam team) {
    finish_tile(c, c->panel + index, true, team);
}
TEAM_KERNEL(cholesky_pivot, Cholesky, STRIP_WIDTH)

HL_FN void cholesky_solve(const Cholesky *c, int64_t index, HlTeam team) {
    finish_tile(c, c->panel + 1 + index, false, team);
}
TEAM_KERNEL(cholesky_solve, Cholesky, STRIP_WIDTH)

#if !HL_GPU
// The order is that of halving the rows recursively: when the finished panels number an odd
// multiple of 2^s, the last 2^s of them update the next 2^s. Most GEMMs are then deep as well as
// wide.
void cholesky_factorise(TiledMatrix covariance, TiledMatrix factor, int32_t size, Queue *queue) {
    int32_t panels = (int32_t)strip_count(size), tile = TILE_CELLS * sizeof(double);
    int32_t scratch = tile + STRIP_WIDTH * sizeof(double);
    for (int32_t done = 1; done <= panels; done++) {
        Cholesky c = {covariance, factor, size, done - 1};
        cholesky_pivot_launch(queue, grid_teams(1, STRIP_WIDTH, scratch, 1), &c);
        if (done == panels) break;
        cholesky_solve_launch(queue, grid_teams(panels - done, STRIP_WIDTH, 2 * tile, 10000), &c);
        int32_t row = done * STRIP_WIDTH, span = (done & -done) * STRIP_WIDTH;
        bool untouched = span == row;
        TiledGemm update = {.out = factor,
                            .a = factor,
                            .b = factor,
                            .from = untouched ? covariance.cells : factor.cells,
                            .keep = untouched ? -1 : 1,
                            .first_row = row,
                            .end_row = MIN(row + span, size),
                            .columns = size,
                            .first_k = row - span,
                            .end_k = row};
        tiled_gemm_run(&update, queue);
    }
}
#endif
