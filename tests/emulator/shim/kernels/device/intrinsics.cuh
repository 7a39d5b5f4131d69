// The emulator's version of kernels/device/intrinsics.cuh, after the PTX manual.
#ifndef KERNELS_DEVICE_INTRINSICS_CUH
#define KERNELS_DEVICE_INTRINSICS_CUH

#include <ctime>

#include "base/common.h"
#include "hotloop/maths.h"
#include "tests/emulator/bf16.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/tanh.h"
#include "tests/emulator/threads/warp.h"

HL_FN float exp2_approx(float x) { return x < -126.0f ? 0.0f : exp2f(x); }

// As with __grid_constant__, all threads see one copy of the arguments.
#define GPU_KERNEL(name, Args, max_lanes, min_blocks)                                              \
    extern "C" void name(const Args &args, int64_t count);                                         \
    __attribute__((constructor)) static void JOIN(name, _register)() {                             \
        static const emulator::Kernel emulated = {                                                 \
            QUOTE(name), (void (*)(const void *, int64_t))(void (*)())name, sizeof(Args),          \
            max_lanes};                                                                            \
        emulator::kernel_register(&emulated);                                                      \
    }                                                                                              \
    extern "C" void name([[maybe_unused]] const Args &args, [[maybe_unused]] int64_t count)

#define UNROLL
#define NO_UNROLL

// On an emulated sm_75, reaching a tensor instruction is reported.
#define HAS_TENSOR_CORES 1

HL_FN void *shared_memory(void) { return emulator::block.shared->data; }

HL_FN void prefetch_l2(const void *) {}

HL_FN uint64_t global_nanoseconds(void) {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

HL_FN uint32_t pack_bf16(float low, float high) {
    return emulator::to_bf16(low) | emulator::to_bf16(high) << 16;
}

HL_FN uint32_t pack_bf16_relu(float low, float high) {
    return pack_bf16(low <= 0 ? 0 : low, high <= 0 ? 0 : high);
}

// The sum is rounded to fp32 on the way, which changes the result only next to a tie.
HL_FN uint32_t fma_bf16x2(uint32_t a, uint32_t b, uint32_t c) {
    const uint32_t high = 0xffff0000u;
    return pack_bf16(
        fmaf(hl_bits_float(a << 16), hl_bits_float(b << 16), hl_bits_float(c << 16)),
        fmaf(hl_bits_float(a & high), hl_bits_float(b & high), hl_bits_float(c & high)));
}

namespace emulator {

// With group = lane / 4 and pair = lane % 4, each register holds columns 2 pair and 2 pair + 1:
//   a[0], a[1]   of rows group and group + 8 of A; a[2] and a[3] are 8 columns further on
//   b0           of row group of B transposed; b1 is 8 columns further on
// c[0], c[1] and c[2], c[3] are laid out like a[0] and a[1].
EMULATOR_INLINE void mma(const Site *site, float (&c)[4], const uint32_t (&a)[4], uint32_t b0,
                         uint32_t b1) {
    uint32_t group = running->lane / 4, pair = running->lane % 4;
    exchange.in.a[group][pair] = a[0];
    exchange.in.a[group + 8][pair] = a[1];
    exchange.in.a[group][pair + 4] = a[2];
    exchange.in.a[group + 8][pair + 4] = a[3];
    exchange.in.b[pair][group] = b0;
    exchange.in.b[pair + 4][group] = b1;
    memcpy(&exchange.in.c[group][2 * pair], &c[0], 2 * sizeof(float));
    memcpy(&exchange.in.c[group + 8][2 * pair], &c[2], 2 * sizeof(float));
    stop(site, ALL_LANES);
    memcpy(&c[0], &exchange.out.d[group][2 * pair], 2 * sizeof(float));
    memcpy(&c[2], &exchange.out.d[group + 8][2 * pair], 2 * sizeof(float));
}

EMULATOR_INLINE void check_row(const Site *site, const void *row) {
    size_t offset = (uintptr_t)row - (uintptr_t)block.shared->data;
    if (offset % 16 != 0 || offset / 16 >= block.shared->bytes / 16) report_row(site, offset);
}

// Neither instruction orders memory between lanes. So a load reads before the lanes meet and a
// store writes after, which exposes a missing __syncwarp.
EMULATOR_INLINE void load_rows(const Site *site, uint32_t (&r)[4], const void *row) {
    uint32_t lane = running->lane;
    check_row(site, row);
    memcpy(exchange.in.rows[lane], row, 16);
    stop(site, ALL_LANES);
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++) r[i] = exchange.out.fragments[i][lane];
}

EMULATOR_INLINE void store_rows(const Site *site, void *row, const uint32_t (&r)[4]) {
    uint32_t lane = running->lane;
    check_row(site, row);
    exchange.in.value[lane] = (uintptr_t)row;
    stop(site, ALL_LANES);
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++)
        ((uint32_t *)exchange.out.value[8 * i + lane / 4])[lane % 4] = r[i];
}

} // namespace emulator

#define mma_16x8x16(...) emulator::mma(EMULATOR_SITE(mma, "mma"), __VA_ARGS__)
#define mma_16x8x8(c, a0, a1, b0)                                                                  \
    emulator::mma(EMULATOR_SITE(mma, "mma"), c, {a0, a1, 0u, 0u}, b0, 0u)
#define load_matrices(...) emulator::load_rows(EMULATOR_SITE(load, "ldmatrix"), __VA_ARGS__)
#define load_matrices_transposed(...)                                                              \
    emulator::load_rows(EMULATOR_SITE(load_transposed, "ldmatrix.trans"), __VA_ARGS__)
#define store_matrices(...) emulator::store_rows(EMULATOR_SITE(store, "stmatrix"), __VA_ARGS__)

#endif
