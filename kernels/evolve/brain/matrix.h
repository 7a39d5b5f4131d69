// One member's matrix-vector product (GEMV), computed by a team.
#ifndef KERNELS_EVOLVE_BRAIN_MATRIX_H
#define KERNELS_EVOLVE_BRAIN_MATRIX_H

#include "hotloop/maths.h"
#include "kernels/device/vector.h"
#include "kernels/evolve/brain/brain.h"

enum { MATRIX_VECTORS = HL_GPU ? 1 : 4 };

// A lane takes `vectors` vectors of rows at once. `vectors` and `sparse` are constants.
HL_FN void matrix_sum_parts(const Matrix *m, int32_t pitch, bool sparse, const int32_t *tables,
                            const float *weights, const float *x, float *sums, int32_t vectors,
                            HlTeam team) {
    int32_t rows = vectors * VECTOR_WIDTH, across = pitch / rows;
    HL_EACH (team, item, m->parts * across) {
        int32_t part = (int32_t)((uint32_t)item / (uint32_t)across),
                row = item * rows - part * pitch;
        int32_t first = part * m->depth, last = MIN(first + m->depth, m->entries);
        Vector sum[MATRIX_VECTORS];
        UNROLL
        for (int32_t v = 0; v < vectors; v++)
            sum[v] = part ? vector_of(0.0f)
                          : vector_load(weights + m->entries * pitch + row + v * VECTOR_WIDTH);
        GPU_UNROLL(4)
        for (int32_t k = first; k < last; k++) {
            int32_t at = k * pitch + row;
            UNROLL
            for (int32_t v = 0; v < vectors; v++, at += VECTOR_WIDTH)
                sum[v] = vector_fma(
                    vector_load(weights + at),
                    sparse ? vector_gather(x, tables + m->columns + at) : vector_of(x[k]), sum[v]);
        }
        UNROLL
        for (int32_t v = 0; v < vectors; v++)
            vector_store(sums + item * rows + v * VECTOR_WIDTH, sum[v]);
    }
}

// Writes [parts][pitch] partial sums. Part 0 includes the biases.
HL_FN void matrix_gemv(const Matrix *m, int32_t pitch, const int32_t *tables, const float *weights,
                       const float *x, float *sums, HlTeam team) {
    weights += m->weights;
    if (m->columns != NO_TABLE) matrix_sum_parts(m, pitch, true, tables, weights, x, sums, 1, team);
    else if (!HL_GPU && pitch % (MATRIX_VECTORS * VECTOR_WIDTH) == 0)
        matrix_sum_parts(m, pitch, false, tables, weights, x, sums, MATRIX_VECTORS, team);
    else matrix_sum_parts(m, pitch, false, tables, weights, x, sums, 1, team);
}

// Adds the parts, in order, into the first.
HL_FN void matrix_add_parts(float *sums, int32_t parts, int32_t pitch, HlTeam team) {
    HL_EACH (team, item, pitch / VECTOR_WIDTH) {
        float *column = sums + item * VECTOR_WIDTH;
        Vector sum = vector_load(column);
        GPU_UNROLL(4)
        for (int32_t part = 1; part < parts; part++) sum += vector_load(column + part * pitch);
        vector_store(column, sum);
    }
}

HL_FN uint32_t magnitude_bits(float x) { return hl_float_bits(x) & 0x7fffffffu; }

// The "learned" mask. Magnitudes order as their bits do, so the threshold is found bit by bit.
HL_FN void matrix_prune(const Matrix *m, int32_t pitch, float *weights, HlTeam team) {
    int32_t count = (m->entries + 1) * pitch;
    uint32_t threshold = 0;
    weights += m->weights;
    for (uint32_t bit = 1u << 30; bit > 0; bit /= 2) {
        int32_t below = 0;
        HL_EACH (team, i, count) below += magnitude_bits(weights[i]) < (threshold | bit);
        if (team_sum(team, below) <= m->pruned) threshold |= bit;
    }
    HL_EACH (team, i, count) weights[i] = magnitude_bits(weights[i]) < threshold ? 0 : weights[i];
}

#endif
