// Lets a program take over the work that is queued, as the GPU model does. Device memory then
// starts as zeros and is never locked, and the libraries compute nothing.
#ifndef TESTS_EMULATOR_RUNTIME_MONITOR_H
#define TESTS_EMULATOR_RUNTIME_MONITOR_H

#include "tests/emulator/machine/warp.h"

namespace emulator {

// C = op(A) op(B) by columns, where C is m x n and the sums have k terms.
struct MatrixProduct {
    int64_t m, n, k;
    bool a_transposed, b_transposed;
    int operand_bytes, result_bytes; // of an element
    void *result;
    int64_t result_stride;
};

struct Convolution {
    enum Pass { forward, data_gradient, weight_gradient } pass;
    int64_t images, inputs, outputs;             // the last two are channels
    int64_t input_pixels, output_pixels, window; // height times width
    int64_t stride;
    bool adds_skip;
    uint16_t *result;
    int64_t result_count;
};

class Monitor {
  public:
    virtual ~Monitor() = default;
    virtual void launch(const machine::Launch &) = 0;
    virtual void multiply(const MatrixProduct &) = 0;
    virtual void convolve(const Convolution &) = 0;
    // The emulator makes fills and copies itself.
    virtual void fill(size_t bytes) = 0;
    virtual void copy(size_t bytes) = 0;

    const void *stream = nullptr; // whose work is running
};

// Set it before the first call of the runtime.
inline Monitor *monitor;

} // namespace emulator

#endif
