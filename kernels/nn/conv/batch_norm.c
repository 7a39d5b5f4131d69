#include "kernels/nn/conv/batch_norm.h"

#include "hotloop/random.h"

// out = GAIN sums + OFFSET. Backward, the sums' gradients = GAIN gradients + DRAG (sums - MEAN) +
// OFFSET, and until then DRAG is 1 / deviation.
enum { GAIN, OFFSET, MEAN, INV_STD };

HL_FN float *factor(const BatchNorm *a, int32_t which) {
    return a->factors + which * 8 * a->columns;
}

HL_FN void store_parts(const BatchNorm *a, int64_t band, int32_t column, Float8 first,
                       Float8 second) {
    float8_store(a->parts, 2 * band * a->columns + column, first, false);
    float8_store(a->parts, (2 * band + 1) * a->columns + column, second, false);
}

HL_FN double total_part(const BatchNorm *a, int64_t channel, int32_t which, HlTeam team) {
    double sum = 0;
    GPU_UNROLL(8)
    HL_EACH (team, band, norm_bands(a))
        sum += a->parts[(2 * (int64_t)band + which) * 8 * a->columns + channel];
    return team_sum(team, sum);
}

HL_FN void measure(const BatchNorm *a, int64_t band, int32_t column, bool bf16) {
    Float8 sum = float8_of(0), squares = float8_of(0);
    const int64_t end = MIN((band + 1) * NORM_BAND, a->pixels);
    GPU_UNROLL(4)
    for (int64_t pixel = band * NORM_BAND; pixel < end; pixel++) {
        const Float8 x = float8_load(a->sums, pixel * a->columns + column, bf16);
        sum = float8_add(sum, x);
        EACH_OF_8 (k) squares.at[k] = fmaf(x.at[k], x.at[k], squares.at[k]);
    }
    store_parts(a, band, column, sum, squares);
}

HL_FN void bn_partial_sums(const BatchNorm *a, int64_t band, int32_t column) {
    FOR_DTYPE(a->bf16, measure, a, band, column);
}
CELL_KERNEL(bn_partial_sums, BatchNorm)

HL_FN void bn_finalize(const BatchNorm *a, int64_t channel, HlTeam team) {
    const double count = (double)a->pixels, mean = total_part(a, channel, 0, team) / count;
    const double spread = total_part(a, channel, 1, team) / count - mean * mean;
    if (team.lane != 0) return;
    const double variance = spread < 0 ? 0 : spread, inverse = 1 / sqrt(variance + NORM_EPSILON);
    const double gain = a->parameters.scales[channel] * inverse;
    factor(a, GAIN)[channel] = (float)gain;
    factor(a, OFFSET)[channel] = (float)(a->parameters.shifts[channel] - gain * mean);
    factor(a, MEAN)[channel] = (float)mean;
    factor(a, INV_STD)[channel] = (float)inverse;
    a->gradient.means[channel] = (float)mean + a->parameters.biases[channel];
    a->gradient.variances[channel] = (float)(variance * count / (count - 1));
}
TEAM_KERNEL(bn_finalize, BatchNorm, NORM_LANES)

HL_FN float survivors_gain(const BatchNorm *a) { return 1.0f / (1.0f - a->dropout); }

HL_FN Float8 drop(const BatchNorm *a, int64_t i, Float8 x) {
    HlRng rng = hl_rng(a->seed, RANDOM_DROPOUT, a->first + i, *a->updates);
    uint32_t bits = 0;
    EACH_OF_8 (k) {
        bits = k % 2 ? bits >> 16 : hl_rng_bits(&rng);
        x.at[k] *= (float)(bits & 0xffff) < a->dropout * 65536.0f ? 0.0f : survivors_gain(a);
    }
    return x;
}

HL_FN void apply(const BatchNorm *a, int64_t i, int32_t column, bool bf16) {
    const Float8 gain = float8_load(factor(a, GAIN), column, false);
    const Float8 offset = float8_load(factor(a, OFFSET), column, false);
    Float8 x = float8_load(a->sums, i, bf16);
    const Float8 skip = a->skip ? float8_load(a->skip, i, bf16) : float8_of(0);
    EACH_OF_8 (k) {
        const float y = fmaf(gain.at[k], x.at[k], offset.at[k]) + skip.at[k];
        x.at[k] = y < 0.0f ? 0.0f : y;
    }
    float8_store(a->out, i, a->dropout > 0.0f ? drop(a, i, x) : x, bf16);
}

HL_FN void bn_apply(const BatchNorm *a, int64_t pixel, int32_t column) {
    FOR_DTYPE(a->bf16, apply, a, pixel * a->columns + column, column);
}
CELL_KERNEL(bn_apply, BatchNorm)

// What was dropped is zero, like what the ReLU stopped.
HL_FN void measure_backward(const BatchNorm *a, int64_t band, int32_t column, bool bf16) {
    const Float8 mean = float8_load(factor(a, MEAN), column, false);
    const int64_t end = MIN((band + 1) * NORM_BAND, a->pixels);
    const float gain = survivors_gain(a);
    Float8 sum = float8_of(0), products = float8_of(0);
    NO_UNROLL
    for (int64_t pixel = band * NORM_BAND; pixel < end; pixel++) {
        const int64_t i = pixel * a->columns + column;
        Float8 grads = float8_load(a->grads, i, bf16);
        const Float8 x = float8_load(a->sums, i, bf16), out = float8_load(a->out, i, bf16);
        if (a->skip) grads = float8_add(grads, float8_load(a->skip, i, bf16));
        EACH_OF_8 (k) {
            grads.at[k] *= out.at[k] > 0.0f ? gain : 0.0f;
            products.at[k] = fmaf(grads.at[k], x.at[k] - mean.at[k], products.at[k]);
        }
        sum = float8_add(sum, grads);
        float8_store(a->grads, i, grads, bf16);
    }
    store_parts(a, band, column, sum, products);
}

HL_FN void bn_partial_sums_backward(const BatchNorm *a, int64_t band, int32_t column) {
    FOR_DTYPE(a->bf16, measure_backward, a, band, column);
}
CELL_KERNEL(bn_partial_sums_backward, BatchNorm)

HL_FN void bn_finalize_backward(const BatchNorm *a, int64_t channel, HlTeam team) {
    const double sum = total_part(a, channel, 0, team), products = total_part(a, channel, 1, team);
    if (team.lane != 0) return;
    const double inverse = factor(a, INV_STD)[channel];
    const double partial = -factor(a, GAIN)[channel] / (double)a->pixels;
    a->gradient.shifts[channel] = (float)sum;
    a->gradient.scales[channel] = (float)(products * inverse);
    factor(a, OFFSET)[channel] = (float)(partial * sum);
    factor(a, INV_STD)[channel] = (float)(partial * products * inverse * inverse);
}
TEAM_KERNEL(bn_finalize_backward, BatchNorm, NORM_LANES)

HL_FN void apply_backward(const BatchNorm *a, int64_t i, int32_t column, bool bf16) {
    Float8 factors[NORM_FACTORS], x = float8_load(a->sums, i, bf16);
    const Float8 grads = float8_load(a->grads, i, bf16);
    UNROLL
    for (int32_t which = 0; which < NORM_FACTORS; which++)
        factors[which] = float8_load(factor(a, which), column, false);
    EACH_OF_8 (k) {
        const float rest =
            fmaf(factors[INV_STD].at[k], x.at[k] - factors[MEAN].at[k], factors[OFFSET].at[k]);
        x.at[k] = fmaf(factors[GAIN].at[k], grads.at[k], rest);
    }
    float8_store(a->sums, i, x, bf16);
}

HL_FN void bn_apply_backward(const BatchNorm *a, int64_t pixel, int32_t column) {
    FOR_DTYPE(a->bf16, apply_backward, a, pixel * a->columns + column, column);
}
CELL_KERNEL(bn_apply_backward, BatchNorm)

HL_FN void columns_sum(const ColumnSums *a, int64_t column, HlTeam team) {
    double sum = 0;
    HL_EACH (team, row, a->rows) sum += a->matrix[(int64_t)row * a->columns + column];
    sum = team_sum(team, sum);
    if (team.lane == 0) a->sums[column] = (float)sum;
}
TEAM_KERNEL(columns_sum, ColumnSums, NORM_LANES)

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

HL_FN void numbers_to_bf16(const Conversion *a, int64_t i) {
    float8_store(a->to, i, float8_load(a->from, i, false), true);
}
ITEM_KERNEL(numbers_to_bf16, Conversion)

#if !HL_GPU
void batch_norm_run(const BatchNorm *norm, bool backward, Queue *queue) {
    const int64_t bands = norm_bands(norm);
    const int32_t lanes = (int32_t)MIN(ROUND_UP(bands, 32), NORM_LANES);
    queue_launch(queue, backward ? &bn_partial_sums_backward_kernel : &bn_partial_sums_kernel,
                 grid_items(bands * norm->columns, 2 * NORM_BAND), norm);
    queue_launch(queue, backward ? &bn_finalize_backward_kernel : &bn_finalize_kernel,
                 grid_teams(8 * norm->columns, lanes, TEAM_SUM_SCRATCH, 2 * bands), norm);
    queue_launch(queue, backward ? &bn_apply_backward_kernel : &bn_apply_kernel,
                 grid_items(norm->pixels * norm->columns, 2), norm);
}
#endif
