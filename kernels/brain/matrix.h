// One individual's matrix times a vector, by a team.
#ifndef KERNELS_BRAIN_MATRIX_H
#define KERNELS_BRAIN_MATRIX_H

#include "hotloop/maths.h"
#include "kernels/brain/brain.h"
#include "kernels/device/vector.h"

// Leaves [parts][pitch] sums, of which the first include the biases.
HL_FN void matrix_multiply(const Matrix *m, int32_t pitch, const int32_t *tables,
                           const float *weights, const float *x, float *sums, HlTeam team) {
    uint32_t vectors = (uint32_t)pitch / VECTOR_WIDTH;
    weights += m->weights;
    HL_EACH (team, item, m->parts * (int32_t)vectors) {
        int32_t part = (int32_t)((uint32_t)item / vectors);
        int32_t row = item * VECTOR_WIDTH - part * pitch;
        int32_t first = part * m->depth, last = MIN(first + m->depth, m->entries);
        Vector sum = part == 0 ? vector_load(weights + m->entries * pitch + row) : vector_of(0.0f);
        if (m->columns == NO_TABLE) {
            GPU_UNROLL(4)
            for (int32_t k = first; k < last; k++)
                sum = vector_fma(vector_load(weights + k * pitch + row), vector_of(x[k]), sum);
        } else {
            const int32_t *columns = tables + m->columns;
            GPU_UNROLL(4)
            for (int32_t at = first * pitch + row; at < last * pitch; at += pitch)
                sum = vector_fma(vector_load(weights + at), vector_gather(x, columns + at), sum);
        }
        vector_store(sums + item * VECTOR_WIDTH, sum);
    }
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
