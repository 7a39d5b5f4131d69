// The arithmetic of cuDNN's three convolutions, on packed NHWC tensors of bf16.
#include "tests/emulator/bf16.h"
#include "tests/emulator/libraries/cudnn.h"

namespace emulator::cudnn {

using Floats = std::vector<float>;

static bool is_forward(const Problem &p) {
    return p.operation == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR;
}

const Tensor &result_of(const Problem &problem) {
    if (is_forward(problem)) return problem.y;
    return problem.operation == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR
               ? problem.x
               : problem.w;
}

static Floats scale_for_ranks(const Tensor &tensor, const Arrays &arrays) {
    Floats values(tensor.count());
    const auto *stored = (const uint16_t *)arrays.at(tensor.id);
    for (size_t i = 0; i < values.size(); i++) values[i] = from_bf16(stored[i]);
    return values;
}

// One tap of all filters, between one pixel of x and one of y. Its buffers are this file's own.
__attribute__((no_sanitize("address", "undefined"))) static void
multiply_tap(bool forward, bool to_x, float *x, float *w, float *y, int64_t channels,
             int64_t outputs, int64_t filter) {
    for (int64_t k = 0; k < outputs; k++, w += filter) {
        float sum = 0, *to = to_x ? x : w;
        const float *from = to_x ? w : x, grad = y[k];
        if (forward) {
#pragma omp simd reduction(+ : sum) simdlen(8)
            for (int64_t c = 0; c < channels; c++) sum += x[c] * w[c];
            y[k] += sum;
        } else {
#pragma omp simd simdlen(8)
            for (int64_t c = 0; c < channels; c++) to[c] += grad * from[c];
        }
    }
}

void convolve(const Problem &problem, const Arrays &arrays) {
    const Problem &p = problem;
    const Tensor &result = result_of(p);
    auto start = [&](const Tensor &t) {
        return &t == &result ? Floats(t.count()) : scale_for_ranks(t, arrays);
    };
    Floats x = start(p.x), w = start(p.w), y = start(p.y);
    const int64_t channels = p.x.sizes[1], height = p.x.sizes[2], width = p.x.sizes[3];
    const int64_t outputs = p.y.sizes[1], taps = p.w.sizes[2] * p.w.sizes[3];
    for (int64_t pixel = 0; pixel < p.y.count() / outputs; pixel++)
        for (int64_t tap = 0; tap < taps; tap++) {
            int64_t line = pixel / p.y.sizes[3], image = line / p.y.sizes[2];
            int64_t row = line % p.y.sizes[2] * p.stride[0] - p.padding[0] + tap / p.w.sizes[3];
            int64_t column = pixel % p.y.sizes[3] * p.stride[1] - p.padding[1] + tap % p.w.sizes[3];
            if (row < 0 || row >= height || column < 0 || column >= width) continue;
            multiply_tap(is_forward(p), &result == &p.x,
                         &x[((image * height + row) * width + column) * channels],
                         &w[tap * channels], &y[pixel * outputs], channels, outputs,
                         taps * channels);
        }

    for (const std::optional<Tensor> &addend : {p.skip, p.bias}) {
        if (!addend) continue;
        const Floats values = scale_for_ranks(*addend, arrays);
        for (size_t i = 0; i < y.size(); i++) y[i] += values[i % values.size()];
    }
    const Floats &sums = &result == &p.y ? y : &result == &p.x ? x : w;
    auto *stored = (uint16_t *)arrays.at(result.id);
    for (size_t i = 0; i < sums.size(); i++)
        stored[i] = (uint16_t)to_bf16(p.relu && sums[i] < 0 ? 0 : sums[i]);
}

} // namespace emulator::cudnn
