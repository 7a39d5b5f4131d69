#include "kernels/nn/conv/fold.h"

HL_FN float fold_gain(const BatchNormVectors *v, int64_t output) {
    return v->scales ? v->scales[output] / sqrtf(v->variances[output] + NORM_EPSILON) : 1.0f;
}

HL_FN void weights_fold(const BatchNormFolding *a, int64_t row, int32_t column) {
    const int64_t output = a->transposes ? column : row, input = a->transposes ? row : column;
    const BatchNormVectors *v = &a->vectors;
    const float gain = fold_gain(v, output);
    number_store(a->weights, row * a->columns + column, gain * a->from[output * a->inputs + input],
                 a->bf16);
    if (input != 0) return;
    const float bias = v->biases[output];
    number_store(a->biases, output,
                 v->scales ? fmaf(gain, bias - v->means[output], v->shifts[output]) : bias,
                 a->bf16_biases);
}
CELL_KERNEL(weights_fold, BatchNormFolding)

HL_FN void numbers_convert(const Conversion *a, int64_t i) {
    float8_store(a->to, i, float8_load(a->from, i, !a->to_bf16), a->to_bf16);
}
ITEM_KERNEL(numbers_convert, Conversion)
