#include "kernels/optim/adam.h"

HL_FN void adam_apply(const Adam *adam, int64_t chunk, HlTeam team) {
    AdamStep step = *adam->step;
    if (!step.apply) return;
    INDEPENDENT
    HL_EACH (team, offset, GRADIENT_CHUNK) {
        int64_t i = chunk * GRADIENT_CHUNK + offset;
        adam_update(adam, step, i, adam_load(adam, i), adam->gradient[i]);
    }
}
TEAM_KERNEL(adam_apply, Adam, GRADIENT_CHUNK)

// The sums that one lane keeps in registers while it passes through the slices.
enum { SUMS = HL_GPU ? 1 : GRADIENT_CHUNK };

HL_FN void gradient_sum(const GradientSum *a, int64_t chunk, HlTeam team) {
    double squares = 0;
    HL_EACH (team, lane, GRADIENT_CHUNK / SUMS) {
        int64_t begin = chunk * GRADIENT_CHUNK + (int64_t)lane * SUMS;
        float sums[SUMS] = {0.0f};
#if HL_GPU
        PRAGMA(unroll 16)
#endif
        for (int32_t slice = 0; slice < a->count; slice++)
            for (int32_t i = 0; i < SUMS; i++) sums[i] += a->slices[slice * a->size + begin + i];
        VECTOR_SUM(squares)
        for (int32_t i = 0; i < SUMS; i++) {
            a->sum[begin + i] = sums[i];
            squares += (double)sums[i] * sums[i];
        }
    }
    squares = team_sum(team, squares);
    if (team.lane == 0) a->squares[chunk] = squares;
}
TEAM_KERNEL(gradient_sum, GradientSum, GRADIENT_CHUNK)
