#include "tests/gpu_model/libraries.h"

#include <algorithm>

#include "base/common.h"
#include "tests/gpu_model/card.h"

namespace model {

using emulator::Convolution;

// In a microsecond.
constexpr double DRAM_BYTES = 2.6e6, L2_BYTES = 4e6, CONVOLUTION_BYTES = 2.3e6;
constexpr double BF16_FLOP = 600e6, TF32_FLOP = 250e6;

static double bandwidth(double bytes) { return bytes > 25e6 ? DRAM_BYTES : L2_BYTES; }

LibraryTime time_of(const emulator::MatrixProduct &p) {
    const auto bytes = (double)(p.operand_bytes * (p.m + p.n) * p.k + p.result_bytes * p.m * p.n);
    if (p.m == 1 || p.n == 1) return {2.5, bytes / (0.7 * bandwidth(bytes))};

    // Rows that are no multiple of 16 bytes take slower kernels.
    const bool unaligned = (p.a_transposed ? p.k : p.m) * p.operand_bytes % 16 ||
                           (p.b_transposed ? p.n : p.k) * p.operand_bytes % 16;
    const int64_t flop = 2 * ROUND_UP(p.m, 64) * ROUND_UP(p.n, 64) * ROUND_UP(p.k, 32);
    const double arithmetic = (double)flop / (p.operand_bytes == 2 ? BF16_FLOP : TF32_FLOP);
    // Long sums of too few tiles to fill the device are split, and added by a second kernel.
    const bool splits = p.k >= 1024 && DIVIDE_UP(p.m, 128) * DIVIDE_UP(p.n, 128) < PROCESSORS / 2;
    return {2 + (double)std::min<int64_t>(p.k, 512) / 200 + (splits ? 3 : 0),
            std::max(arithmetic * (unaligned ? 2 : 1),
                     bytes / bandwidth(bytes) * (unaligned ? 1.3 : 1))};
}

LibraryTime time_of(const Convolution &c) {
    const auto flop = (double)(2 * c.images * c.output_pixels * c.outputs * c.inputs * c.window);
    const auto bytes =
        (double)(2 * c.images *
                 (c.inputs * c.input_pixels + c.outputs * c.output_pixels * (c.adds_skip ? 2 : 1)));
    // Few channels fill little of a tile.
    const int64_t channels = c.pass == Convolution::data_gradient ? c.inputs : c.outputs;
    double rate = channels >= 128 ? 520e6 : channels >= 64 ? 300e6 : channels >= 32 ? 160e6 : 80e6;
    if (c.pass == Convolution::data_gradient && c.stride > 1) rate /= 1.5;
    if (c.pass == Convolution::weight_gradient) rate /= 1.25;
    return {(c.pass == Convolution::weight_gradient ? 8 : 4) + (double)(c.inputs * c.window) / 400,
            std::max(flop / rate, bytes / CONVOLUTION_BYTES)};
}

LibraryTime time_of_transfer(size_t bytes) { return {0, (double)bytes / bandwidth((double)bytes)}; }

} // namespace model
