// A team takes a vector to mean 0 and variance 1, as layer normalisation does (Ba et al., 2016).
#include "kernels/device/kernel.h"
#ifndef KERNELS_NN_OPS_STANDARDIZE_H
#define KERNELS_NN_OPS_STANDARDIZE_H

#define STANDARDIZE_EPSILON 1e-5

HL_FN float mean_product(const float *x, const float *y, float shift, int32_t count, HlTeam team) {
    float sum = 0.0f;
    VECTOR_SUM(sum)
    for (int32_t i = team.lane; i < count; i += team.lanes)
        sum += y ? (x[i] - shift) * (y[i] - shift) : x[i];
    return (float)(team_sum(team, sum) / count);
}

// Gives one over the deviation.
HL_FN float standardize(const float *x, float *norms, int32_t count, HlTeam team) {
    float mean = mean_product(x, (const float *)0, 0.0f, count, team);
    float scale = (float)(1 / sqrt(mean_product(x, x, mean, count, team) + STANDARDIZE_EPSILON));
    HL_EACH (team, i, count) norms[i] = (x[i] - mean) * scale;
    hl_sync(team);
    return scale;
}

// From the gradient of norms times gains to that of what was standardised, in place of the norms.
// The gains' gradient takes the place of `grads`.
HL_FN void standardize_back(float *grads, float *norms, const float *gains, float scale,
                            int32_t count, HlTeam team) {
    float sum = 0.0f, along = 0.0f;
    VECTOR_SUM(sum, along)
    for (int32_t i = team.lane; i < count; i += team.lanes) {
        sum += grads[i] * gains[i];
        along += grads[i] * gains[i] * norms[i];
    }
    sum = (float)(team_sum(team, sum) / count);
    along = (float)(team_sum(team, along) / count);
    HL_EACH (team, i, count) {
        float grad = grads[i], norm = norms[i];
        grads[i] = grad * norm;
        norms[i] = scale * (grad * gains[i] - sum - norm * along);
    }
    hl_sync(team);
}

#endif
