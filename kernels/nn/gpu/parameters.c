#include "kernels/nn/gpu/parameters.h"

HL_FN void parameters_copy(const ParameterCopy *a, int64_t i) {
    Float8 values;
    if (i >= a->first_vectors) {
        values = float8_load(a->others, i - a->first_vectors, false);
    } else {
        EACH_OF_8 (k) {
            const int32_t at = space_to_depth_weight(&a->s2d, 8 * (int32_t)i + k);
            values.at[k] = at < 0 ? 0.0f : a->weights[at] / 255.0f;
        }
    }
    float8_store(a->copy, i, values, a->bf16);
}
ITEM_KERNEL(parameters_copy, ParameterCopy)

HL_FN void weights_sum(const WeightSums *a, int64_t i) {
    int32_t layer = 0;
    while (i >= a->layers[layer].vectors) i -= a->layers[layer++].vectors;
    const WeightParts parts = a->layers[layer];
    Float8 sum = parts.rest ? float8_load(parts.rest, i, false) : float8_of(0);
    NO_UNROLL
    for (int64_t piece = 0; piece < parts.count; piece++)
        sum = float8_add(sum, float8_load(parts.pieces, piece * parts.vectors + i, true));
    if (layer > 0) {
        float8_store(parts.gradient, i, sum, false);
        return;
    }
    EACH_OF_8 (k) {
        const int32_t at = space_to_depth_weight(&a->s2d, 8 * (int32_t)i + k);
        if (at >= 0) parts.gradient[at] = sum.at[k] / 255.0f;
    }
}
ITEM_KERNEL(weights_sum, WeightSums)

HL_FN void biases_sum(const BiasSums *a, int64_t output, HlTeam team) {
    int32_t layer = 0;
    while (output >= a->layers[layer].outputs) output -= a->layers[layer++].outputs;
    const BiasParts parts = a->layers[layer];
    float own = 0;
    HL_EACH (team, i, parts.count) own += parts.parts[(int64_t)i * parts.outputs + output];
    const double sum = team_sum(team, own);
    if (team.lane == 0) parts.gradient[output] = (float)sum;
}
TEAM_KERNEL(biases_sum, BiasSums, BIAS_LANES)
