// A network's first parameters.
#include <stdlib.h>

#include "hotloop/random.h"
#include "kernels/device/kernel.h"
#include "kernels/nn/net.h"

static float dot(const float *a, const float *b, int64_t length, int64_t step) {
    float sum = 0;
    VECTOR_SUM(sum)
    for (int64_t i = 0; i < length; i++) sum += a[i * step] * b[i * step];
    return sum;
}

// Gram-Schmidt on normal vectors gives a uniformly random orthogonal frame. Where a pass leaves
// little of a vector, rounding is a large part of that, and another pass removes it.
// Vector v is values[v jump + i step].
static inline void orthonormalize(float *values, int64_t count, int64_t length, int64_t jump,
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

// For a tensor without padding.
__attribute__((flatten)) static void make_orthogonal(const Param *p, float *weights) {
    const int64_t rows = p->rows, columns = extent_size(p->row);
    if (rows <= columns) orthonormalize(weights, rows, columns, columns, 1);
    else orthonormalize(weights, columns, rows, 1, columns);
    for (int64_t i = 0; i < rows * columns; i++) weights[i] *= p->init.scale;
}

static float sample(Init init, HlRng *rng) {
    if (init.kind == INIT_CONSTANT) return init.scale;
    if (init.kind == INIT_UNIFORM) return hl_rng_uniform(rng, -init.scale, init.scale);
    float normal;
    do normal = hl_rng_normal(rng);
    while (init.kind == INIT_TRUNCATED && fabsf(normal) > 2.0f);
    return init.kind == INIT_TRUNCATED ? init.scale * normal : normal;
}

// Each row has its own stream, since a layer can be larger than one stream. A padded network is
// filled in PyTorch's order, which skips the padding, and any other in the buffer's.
static void fill(const Param *p, bool padded, uint64_t seed, float *parameters) {
    const int64_t columns = extent_size(p->row);
    for (int64_t row = 0; row < p->rows; row++) {
        const uint64_t stream = (uint64_t)p->init.stream << 32 | (uint64_t)(p->first_row + row);
        HlRng rng = hl_rng(seed, RANDOM_WEIGHTS, stream, 0);
        for (int32_t i = 0; i < p->first_draw; i++) sample(p->init, &rng);
        for (int64_t i = row * columns; i < (row + 1) * columns; i++)
            parameters[padded ? param_index(p, i) : p->offset + i] = sample(p->init, &rng);
    }
    if (p->init.kind == INIT_ORTHOGONAL) make_orthogonal(p, parameters + p->offset);
}

bool net_initialize(const Net *net, uint64_t seed, float *parameters, Queue *queue, Error *error) {
    float *values = calloc((size_t)net->size, sizeof *values);
    if (!values) return FAIL_RUNTIME(error, "out of memory");
    for (int32_t i = 0; i < net->param_count; i++)
        fill(&net->params[i], net->input == INPUT_PLANES, seed, values);
    bool ok = queue_upload(queue, parameters, values, sizeof *values * (size_t)net->size, error);
    free(values);
    return ok;
}
