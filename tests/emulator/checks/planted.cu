// Kernels with a planted fault. Unless a comment says otherwise, n = 1 plants it and n = 0 gives
// the correct variant.
#include "tests/emulator/checks/probe.h"

#define ALL 0xffffffffu

// The next four write each thread's own number, after passing it through shared memory.
GPU_KERNEL(pass_across_warps, Probe, 128, 1) {
    auto *shared = (uint32_t *)shared_memory();
    shared[threadIdx.x ^ 32] = threadIdx.x ^ 32;
    if (args.n) __syncwarp();
    else __syncthreads();
    ((uint32_t *)args.out)[threadIdx.x] = shared[threadIdx.x];
}

GPU_KERNEL(pass_within_warp, Probe, 128, 1) {
    auto *shared = (uint32_t *)shared_memory();
    shared[threadIdx.x ^ 1] = threadIdx.x ^ 1;
    if (!args.n) __syncwarp(ALL);
    ((uint32_t *)args.out)[threadIdx.x] = shared[threadIdx.x];
}

GPU_KERNEL(pass_to_ldmatrix, Probe, 128, 1) {
#if HAS_TENSOR_CORES
    uint32_t r[4];
    ((uint32_t *)shared_memory())[threadIdx.x] = threadIdx.x;
    if (!args.n) __syncwarp();
    load_matrices(r, (uint4 *)shared_memory() + threadIdx.x / 32 * 8 + threadIdx.x % 8);
    ((uint32_t *)args.out)[threadIdx.x] = r[0] | r[3];
#endif
}

GPU_KERNEL(pass_from_stmatrix, Probe, 128, 1) {
#if HAS_TENSOR_CORES
    const uint32_t r[4] = {threadIdx.x ^ 1, 0, 0, 0};
    uint4 *rows = (uint4 *)shared_memory() + threadIdx.x / 32 * 32;
    store_matrices(rows + threadIdx.x % 32, r);
    if (!args.n) __syncwarp();
    ((uint32_t *)args.out)[threadIdx.x] = ((uint32_t *)rows)[threadIdx.x % 32 ^ 1];
#endif
}

// Each thread takes the number of one in another warp, and then overwrites its own.
static __device__ void swap_across_warps(volatile uint32_t *numbers, bool planted) {
    numbers[threadIdx.x] = threadIdx.x ^ 32;
    __syncthreads();
    const uint32_t other = numbers[threadIdx.x ^ 32];
    if (!planted) __syncthreads();
    numbers[threadIdx.x] = other;
}

GPU_KERNEL(swap_in_shared, Probe, 128, 1) {
    swap_across_warps((uint32_t *)shared_memory(), args.n);
}

GPU_KERNEL(swap_in_global, Probe, 128, 1) { swap_across_warps((uint32_t *)args.out, args.n); }

// Each of two blocks adds one to a number: its own, or both to the same.
GPU_KERNEL(count_in_blocks, Probe, 128, 1) {
    if (threadIdx.x == 0) ((uint32_t *)args.out)[args.n ? 0 : blockIdx.x] += 1;
}

// Lane 0 leaves the rest of its warp for a loop, whose result they read.
GPU_KERNEL(read_while_apart, Probe, 128, 1) {
    auto *tally = (volatile uint32_t *)args.out + threadIdx.x / 32 * 32;
    if (threadIdx.x % 32 == 0)
        while (*tally < 3) *tally = *tally + 1;
    else if (args.n) tally[threadIdx.x % 32] = *tally;
}

// PMTRIG signals a profiler, which no kernel of hotloop's does.
GPU_KERNEL(signal_profiler, Probe, 128, 1) {
#ifdef __CUDA_ARCH__
    if (args.n) asm volatile("pmevent 1;");
#endif
}

GPU_KERNEL(barrier_after_exit, Probe, 128, 1) {
    if (args.n && threadIdx.x >= 96) return;
    __syncthreads();
}

GPU_KERNEL(barrier_in_branches, Probe, 128, 1) {
    if (args.n && threadIdx.x == 77) {
        hl_sync(block_team());
        return;
    }
    hl_sync(block_team());
}

GPU_KERNEL(shuffle_against_barrier, Probe, 128, 1) {
    if (threadIdx.x < 16) __shfl_xor_sync(args.n ? ALL : 0xffffu, 1, 1);
    __syncthreads();
}

GPU_KERNEL(shuffle_after_exit, Probe, 128, 1) {
    if (threadIdx.x >= 16) return;
    const uint32_t other = __shfl_xor_sync(ALL, threadIdx.x, args.n ? 16 : 8);
    if (args.out) ((uint32_t *)args.out)[threadIdx.x] = other; // or nvcc would drop the shuffle
}

GPU_KERNEL(shuffle_outside_mask, Probe, 128, 1) {
    if (threadIdx.x < (args.n ? 17u : 16u)) __shfl_xor_sync(0xffffu, 1, 1);
}

GPU_KERNEL(mma_after_exit, Probe, 128, 1) {
#if HAS_TENSOR_CORES
    float c[4] = {};
    const uint32_t a[4] = {};
    if (threadIdx.x >= (args.n ? 31u : 32u)) return;
    mma_16x8x16(c, a, 0, 0);
    if (args.out) ((float *)args.out)[threadIdx.x] = c[0];
#endif
}

GPU_KERNEL(mma_in_branches, Probe, 128, 1) {
#if HAS_TENSOR_CORES
    float c[4] = {};
    const uint32_t a[4] = {};
    if (threadIdx.x < (args.n ? 48u : 64u)) mma_16x8x16(c, a, 0, 0);
    else mma_16x8x16(c, a, 1, 1);
#endif
}

GPU_KERNEL(spin_on_flag, Probe, 128, 1) {
    auto *flag = (uint32_t *)shared_memory();
    if (threadIdx.x == 0) *flag = !args.n;
    __syncthreads();
    while (atomicOr(flag, 0u) == 0) continue;
}

// In the next four, n is the index of a float.
GPU_KERNEL(read_shared, Probe, 1, 1) { *(float *)args.out = ((float *)shared_memory())[args.n]; }
GPU_KERNEL(write_shared, Probe, 1, 1) { ((float *)shared_memory())[args.n] += 1; }
GPU_KERNEL(read_global, Probe, 1, 1) { *(float *)args.out = ((const float *)args.in)[args.n]; }
GPU_KERNEL(write_global, Probe, 1, 1) { ((float *)args.out)[args.n] += 1; }

// In the next two, n is an offset in bytes.
GPU_KERNEL(read_vector, Probe, 1, 1) {
    *(float4 *)args.out = *(const float4 *)((const uint8_t *)args.in + args.n);
}

GPU_KERNEL(read_rows, Probe, 32, 1) {
#if HAS_TENSOR_CORES
    uint32_t r[4];
    load_matrices(r, (uint8_t *)shared_memory() + 16 * threadIdx.x + args.n);
#endif
}

static __device__ __attribute__((noinline)) int32_t descend(int32_t depth) {
    volatile int32_t frame[256];
    frame[depth % 256] = depth;
    return depth == 0 ? 0 : descend(depth - 1) + frame[depth % 256];
}

// Takes about n KiB of stack.
GPU_KERNEL(recurse, Probe, 1, 1) { *(int32_t *)args.out = descend(args.n); }
