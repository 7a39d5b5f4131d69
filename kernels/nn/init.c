#include "kernels/nn/init.h"

#include "hotloop/random.h"
#include "kernels/device/kernel.h"

// A row has its own stream, since a layer can be larger than one stream.
static HlRng row_rng(uint64_t seed, uint64_t stream, int64_t row) {
    return hl_rng(seed, RANDOM_WEIGHTS, stream << 32 | (uint64_t)row, 0);
}

static float dot(const float *a, const float *b, int64_t length, int64_t step) {
    float sum = 0;
    VECTOR_SUM(sum)
    for (int64_t i = 0; i < length; i++) sum += a[i * step] * b[i * step];
    return sum;
}

// Gram-Schmidt on normal vectors gives a uniformly random orthogonal frame. Where a pass leaves
// little of a vector, rounding is a large part of that, and another pass removes it.
// Vector v is values[v jump + i step].
static inline void orthonormalise(float *values, int64_t count, int64_t length, int64_t jump,
                                  int64_t step) {
    for (int64_t v = 0; v < count; v++) {
        float *vector = values + v * jump, before, after = dot(vector, vector, length, step);
        do {
            for (const float *earlier = values; earlier < vector; earlier += jump) {
                float along = dot(vector, earlier, length, step);
                for (int64_t i = 0; i < length; i++) vector[i * step] -= along * earlier[i * step];
            }
            before = after;
            after = dot(vector, vector, length, step);
        } while (after < 0.1f * before);
        for (int64_t i = 0; i < length; i++) vector[i * step] /= sqrtf(after);
    }
}

__attribute__((flatten)) void weights_orthogonal(float *parameters, const Layer *layer, float gain,
                                                 uint64_t seed, uint64_t stream) {
    float *weights = parameters + layer->weights;
    int64_t rows = layer->outputs, columns = layer->inputs;
    for (int64_t row = 0; row < rows; row++) {
        HlRng rng = row_rng(seed, stream, row);
        for (int64_t i = 0; i < columns; i++) weights[row * columns + i] = hl_rng_normal(&rng);
    }
    if (rows <= columns) orthonormalise(weights, rows, columns, columns, 1);
    else orthonormalise(weights, columns, rows, 1, columns);
    for (int64_t i = 0; i < rows * columns; i++) weights[i] *= gain;
}

void weights_uniform(float *parameters, const Layer *layer, uint64_t seed, uint64_t stream) {
    float bound = 1.0f / sqrtf((float)layer->inputs);
    for (int64_t row = 0; row < layer->outputs; row++) {
        HlRng rng = row_rng(seed, stream, row);
        parameters[layer->biases + row] = hl_rng_uniform(&rng, -bound, bound);
        for (int64_t i = 0; i < layer->inputs; i++)
            parameters[layer->weights + row * layer->inputs + i] =
                hl_rng_uniform(&rng, -bound, bound);
    }
}

void weights_truncated(float *parameters, const Layer *layer, uint64_t seed, uint64_t stream) {
    float deviation = 1.0f / sqrtf((float)layer->inputs), *weight = parameters + layer->weights;
    for (int64_t row = 0; row < layer->outputs; row++) {
        HlRng rng = row_rng(seed, stream, row);
        for (int64_t i = 0; i < layer->inputs; i++) {
            float normal;
            do normal = hl_rng_normal(&rng);
            while (fabsf(normal) > 2.0f);
            *weight++ = deviation * normal;
        }
    }
}

void weights_within(float *values, int64_t rows, int64_t columns, float bound, uint64_t seed,
                    uint64_t stream) {
    for (int64_t row = 0; row < rows; row++) {
        HlRng rng = row_rng(seed, stream, row);
        for (int64_t i = 0; i < columns; i++) *values++ = hl_rng_uniform(&rng, -bound, bound);
    }
}
