// Everything in device code that is not plain C++ or a CUDA built-in: the kernel signature,
// shared memory, and one wrapper for each inline PTX instruction.
// The emulator puts its own version of this file first on the include path.
#ifndef KERNELS_DEVICE_INTRINSICS_CUH
#define KERNELS_DEVICE_INTRINSICS_CUH

#include "hotloop/core.h"

// Starts the definition of a kernel, whose body sees `args` and `count`.
#define GPU_KERNEL(name, Args, max_lanes, min_blocks)                                              \
    extern "C" __global__ void __launch_bounds__(max_lanes, min_blocks)                            \
        name(const __grid_constant__ Args args, [[maybe_unused]] int64_t count)

#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

// Tensor kernels need sm_80. For older GPUs they compile to a trap and are never launched.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define HAS_TENSOR_CORES 0
#else
#define HAS_TENSOR_CORES 1
#endif

// The block's dynamic shared memory.
HL_FN void *shared_memory(void) {
    extern __shared__ __align__(16) uint8_t shared_bytes[];
    return shared_bytes;
}

// A clock that all multiprocessors share.
HL_FN uint64_t global_nanoseconds(void) {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

HL_FN void prefetch_l2(const void *global) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(global)));
}

// Two bf16 numbers in a word, rounded to nearest even.
HL_FN uint32_t pack_bf16(float low, float high) {
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

// pack_bf16 after a ReLU. NaN stays NaN.
HL_FN uint32_t pack_bf16_relu(float low, float high) {
    uint32_t pair;
    asm("cvt.rn.relu.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

// a b + c on both halves, rounded once.
HL_FN uint32_t fma_bf16x2(uint32_t a, uint32_t b, uint32_t c) {
    uint32_t pair;
    asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(pair) : "r"(a), "r"(b), "r"(c));
    return pair;
}

// Relative error up to 2^-11.
HL_FN float tanh_approx(float x) {
    float y;
    asm("tanh.approx.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

// Relative error up to 2^-22. Results below 2^-126 are zero.
HL_FN float exp2_approx(float x) {
    float y;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

// All 32 lanes of a warp must call the functions below together.

// c += a b, where a is 16x16 and b is 16x8 in bf16, and c is 16x8, in the fragment layouts of the
// PTX manual.
HL_FN void mma_16x8x16(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// mma_16x8x16 for only the first 8 columns of a and rows of b: the fragments' first words.
HL_FN void mma_16x8x8(float (&c)[4], uint32_t a0, uint32_t a1, uint32_t b0) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 "
                 "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a0), "r"(a1), "r"(b0));
}

// Loads four 8x8 matrices of 16-bit numbers from shared memory, one into each register. Lane l
// points at the 16 aligned bytes of row l % 8 of matrix l / 8.
HL_FN void load_matrices(uint32_t (&r)[4], const void *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"((uint32_t)__cvta_generic_to_shared(row))
                 : "memory");
}

HL_FN void load_matrices_transposed(uint32_t (&r)[4], const void *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"((uint32_t)__cvta_generic_to_shared(row))
                 : "memory");
}

// The inverse of load_matrices. Before sm_90 each lane fetches the address of its row.
HL_FN void store_matrices(void *row, const uint32_t (&r)[4]) {
    uint32_t address = (uint32_t)__cvta_generic_to_shared(row);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(address),
                 "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3])
                 : "memory");
#else
    uint32_t lane = threadIdx.x % 32;
    UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t own = __shfl_sync(0xffffffffu, address, 8 * i + lane / 4) + 4 * (lane % 4);
        asm volatile("st.shared.b32 [%0], %1;" ::"r"(own), "r"(r[i]) : "memory");
    }
#endif
}

#endif
