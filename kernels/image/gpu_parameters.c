#include "kernels/image/gpu_parameters.h"

HL_FN void parameters_copy(const Copying *a, int64_t i) {
    Eight values;
    if (i >= a->folded_eights) {
        values = eight_load(a->others, i - a->folded_eights, false);
    } else {
        EACH_OF_EIGHT (k) {
            const int32_t at = fold_weight(&a->fold, 8 * (int32_t)i + k);
            values.at[k] = at < 0 ? 0.0f : a->weights[at] / 255.0f;
        }
    }
    eight_store(a->copy, i, values, a->narrow);
}
ITEM_KERNEL(parameters_copy, Copying)

HL_FN void weights_sum(const WeightSums *a, int64_t i) {
    int32_t layer = 0;
    while (i >= a->layers[layer].eights) i -= a->layers[layer++].eights;
    const WeightParts parts = a->layers[layer];
    Eight sum = parts.rest ? eight_load(parts.rest, i, false) : eight_of(0);
    NO_UNROLL
    for (int64_t piece = 0; piece < parts.count; piece++)
        sum = eight_add(sum, eight_load(parts.pieces, piece * parts.eights + i, true));
    if (layer > 0) {
        eight_store(parts.gradient, i, sum, false);
        return;
    }
    EACH_OF_EIGHT (k) {
        const int32_t at = fold_weight(&a->fold, 8 * (int32_t)i + k);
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
