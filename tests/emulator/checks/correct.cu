// Correct kernels, whose results the tests know by other means.
#include "tests/emulator/checks/probe.h"

#define ALL 0xffffffffu

// Adds n to one int for each thread.
GPU_KERNEL(add_n, Probe, 256, 1) {
    ((int32_t *)args.out)[blockIdx.x * blockDim.x + threadIdx.x] += args.n;
}

// Each thread writes its block's and its own index, a hexadecimal digit for each axis.
GPU_KERNEL(coordinates, Probe, 1024, 1) {
    uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    uint32_t thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    ((uint32_t *)args.out)[block * blockDim.x * blockDim.y * blockDim.z + thread] =
        blockIdx.z << 20 | blockIdx.y << 16 | blockIdx.x << 12 | threadIdx.z << 8 |
        threadIdx.y << 4 | threadIdx.x;
}

// Lists the threads in the order they ran, after their count.
GPU_KERNEL(turns, Probe, 1024, 1) {
    auto *out = (uint32_t *)args.out;
    out[1 + atomicAdd(out, 1u)] = blockIdx.x * blockDim.x + threadIdx.x;
}

GPU_KERNEL(shuffles, Probe, 64, 1) {
    int32_t i = threadIdx.x;
    Shuffled *out = (Shuffled *)args.out + i;
    out->butterfly = __shfl_xor_sync(ALL, i + 1e-12, 5);
    out->indexed = __shfl_sync(ALL, (int64_t)i << 40, 3 * i);
    out->segment = __shfl_sync(ALL, (float)i, 2, 8);
    out->up = __shfl_up_sync(ALL, i, 3);
    out->down = __shfl_down_sync(ALL, i, 3, 16);
    if (i % 2) out->in_branch = __shfl_xor_sync(0xaaaaaaaau, i, 2);
    else out->in_branch = __shfl_xor_sync(0x55555555u, -i, 4);
}

GPU_KERNEL(votes, Probe, 64, 1) {
    uint32_t i = threadIdx.x;
    Voted *out = (Voted *)args.out + i;
    out->ballot = __ballot_sync(ALL, i % 3 == 0);
    out->of_half = __ballot_sync(i % 32 < 16 ? 0xffffu : 0xffff0000u, i % 2);
    out->any = __any_sync(ALL, i == 40);
    out->all = __all_sync(ALL, i != 40);
    if (i % 32 >= 20) return;
    out->of_survivors = __ballot_sync(ALL, 1);
}

// Three ints for each word.
GPU_KERNEL(bit_functions, Probe, 64, 1) {
    uint32_t word = __ldg((const uint32_t *)args.in + threadIdx.x);
    int32_t *out = (int32_t *)args.out + 3 * threadIdx.x;
    out[0] = __popc(word);
    out[1] = __ffs(word);
    out[2] = __clz(word);
}

// Four floats for each float.
GPU_KERNEL(approximations, Probe, 256, 1) {
    float x = __uint_as_float(((const uint32_t *)args.in)[threadIdx.x]);
    ((float4 *)args.out)[threadIdx.x] =
        make_float4(tanh_approx(x), __expf(x), __logf(fabsf(x)), __fdividef(3.0f, x));
}

// The sum, the maximum and the union of the threads' numbers.
GPU_KERNEL(atomics, Probe, 64, 1) {
    int32_t i = blockIdx.x * blockDim.x + threadIdx.x, *out = (int32_t *)args.out;
    atomicAdd(&out[0], i);
    atomicMax(&out[1], i - 50);
    __threadfence();
    atomicOr(&out[2], 2 * i);
}

GPU_KERNEL(read_clock, Probe, 1, 1) { *(uint64_t *)args.out = global_nanoseconds(); }

// Two words, the second through ReLU, for each pair of floats.
GPU_KERNEL(pack_pairs, Probe, 32, 1) {
#if HAS_TENSOR_CORES
    float2 x = ((const float2 *)args.in)[threadIdx.x];
    ((uint2 *)args.out)[threadIdx.x] = make_uint2(pack_bf16(x.x, x.y), pack_bf16_relu(x.x, x.y));
#endif
}

// out[16][16] += a b, where `in` is a[16][DEPTH] and then b[DEPTH][16], in bf16. With n = 0 the
// fragments are read one by one; with n = 1, by ldmatrix.
GPU_KERNEL(matrix_product, Probe, 32, 1) {
#if HAS_TENSOR_CORES
    auto *a = (uint16_t(*)[DEPTH])shared_memory();
    auto *b = (uint16_t(*)[16])(a + 16);
    auto *out = (float(*)[16])args.out;
    uint32_t lane = threadIdx.x, group = lane / 4, even = lane % 4 * 2;
    for (uint32_t i = lane; i < 2 * 16 * DEPTH; i += 32)
        ((uint16_t *)shared_memory())[i] = ((const uint16_t *)args.in)[i];
    __syncwarp();

    float c[2][4];
    for (uint32_t i = 0; i < 8; i++)
        c[i / 4][i % 4] = out[group + i % 4 / 2 * 8][i / 4 * 8 + even + i % 2];
    for (uint32_t k = 0; k < DEPTH; k += 16) {
        uint32_t left[4], right[4];
        for (uint32_t i = 0; i < 4; i++) {
            const uint16_t *pair = &a[group + i % 2 * 8][k + even + i / 2 * 8];
            uint32_t row = k + even + i % 2 * 8, column = group + i / 2 * 8;
            left[i] = pair[0] | (uint32_t)pair[1] << 16;
            right[i] = b[row][column] | (uint32_t)b[row + 1][column] << 16;
        }
        if (args.n) {
            load_matrices(left, &a[lane % 16][k + lane / 16 * 8]);
            load_matrices_transposed(right, &b[k + lane % 16][lane / 16 * 8]);
        }
        mma_16x8x16(c[0], left, right[0], right[1]);
        mma_16x8x8(c[1], left[0], left[1], right[2]);
        mma_16x8x8(c[1], left[2], left[3], right[3]);
    }
    for (uint32_t i = 0; i < 8; i++)
        out[group + i % 4 / 2 * 8][i / 4 * 8 + even + i % 2] = c[i / 4][i % 4];
#endif
}

// Loads four 8x8 matrices, transposed if n is 1, and stores them with their rows reversed.
GPU_KERNEL(matrix_round_trip, Probe, 32, 1) {
#if HAS_TENSOR_CORES
    auto *rows = (uint4 *)shared_memory();
    uint32_t lane = threadIdx.x, r[4];
    rows[lane] = ((const uint4 *)args.in)[lane];
    __syncwarp();
    if (args.n) load_matrices_transposed(r, &rows[lane]);
    else load_matrices(r, &rows[lane]);
    store_matrices(&rows[32 + (lane ^ 7)], r);
    __syncwarp();
    ((uint4 *)args.out)[lane] = rows[32 + lane];
#endif
}

// Executes the TensorInstruction n on a Fragments for each lane, and writes four words for each.
// Lane l names row l of shared memory, which a load finds filled with `a` and a store leaves.
GPU_KERNEL(one_instruction, Probe, 32, 1) {
#if HAS_TENSOR_CORES
    Fragments f = ((const Fragments *)args.in)[threadIdx.x];
    auto *row = (uint4 *)shared_memory() + threadIdx.x;
    *row = make_uint4(f.a[0], f.a[1], f.a[2], f.a[3]);
    __syncwarp();
    if (args.n == MMA_16) mma_16x8x16(f.c, f.a, f.b[0], f.b[1]);
    if (args.n == MMA_8) mma_16x8x8(f.c, f.a[0], f.a[1], f.b[0]);
    if (args.n == LOAD) load_matrices(f.a, row);
    if (args.n == LOAD_TRANSPOSED) load_matrices_transposed(f.a, row);
    if (args.n == STORE) store_matrices(row, f.a);
    __syncwarp();
    if (args.n <= MMA_8)
        ((float4 *)args.out)[threadIdx.x] = make_float4(f.c[0], f.c[1], f.c[2], f.c[3]);
    else
        ((uint4 *)args.out)[threadIdx.x] =
            args.n == STORE ? *row : make_uint4(f.a[0], f.a[1], f.a[2], f.a[3]);
#endif
}

// For the benchmark: n rounds of each.
GPU_KERNEL(repeat_barrier, Probe, 128, 1) {
    for (int32_t i = 0; i < args.n; i++) __syncthreads();
}

GPU_KERNEL(repeat_shuffle, Probe, 128, 1) {
    float sum = 0;
    for (int32_t i = 0; i < args.n; i++) sum += __shfl_xor_sync(ALL, sum, 1);
    ((float *)args.out)[threadIdx.x] = sum;
}

// A round is one ldmatrix and two mma.
GPU_KERNEL(repeat_mma, Probe, 128, 1) {
#if HAS_TENSOR_CORES
    uint4 *row = (uint4 *)shared_memory() + threadIdx.x;
    *row = make_uint4(0, 0, 0, 0);
    __syncwarp();
    float c[2][4] = {};
    uint32_t a[4] = {}, b[4];
    for (int32_t i = 0; i < args.n; i++) {
        load_matrices(b, row);
        mma_16x8x16(c[0], a, b[0], b[1]);
        mma_16x8x16(c[1], a, b[2], b[3]);
    }
    ((float *)args.out)[threadIdx.x] = c[0][0] + c[1][0];
#endif
}
