// The kernels that test the emulator, and how to launch them.
#ifndef TESTS_EMULATOR_CHECKS_PROBE_H
#define TESTS_EMULATOR_CHECKS_PROBE_H

#include "kernels/device/kernel.h"

// The arguments of them all. Each kernel's comment says what it makes of these.
typedef struct {
    void *out;
    const void *in;
    int32_t n;
} Probe;

// What `shuffles` and `votes` write for each thread.
typedef struct {
    double butterfly;
    int64_t indexed;
    float segment;
    int32_t up, down, in_branch;
} Shuffled;

typedef struct {
    uint32_t ballot, of_half, of_survivors;
    int32_t any, all;
} Voted;

// `matrix_product` multiplies [16][DEPTH] by [DEPTH][16].
enum { DEPTH = 32 };

// What `one_instruction` executes, and each lane's registers for it.
typedef enum { MMA_16, MMA_8, LOAD, LOAD_TRANSPOSED, STORE } TensorInstruction;
typedef struct {
    uint32_t a[4], b[2];
    float c[4];
} Fragments;

#if !HL_GPU
#include <cuda_runtime_api.h>

typedef void ProbeKernel(void);

// correct.cu
ProbeKernel add_n, coordinates, turns, shuffles, votes, bit_functions, approximations, atomics;
ProbeKernel pack_pairs, matrix_product, matrix_round_trip, repeat_barrier, repeat_shuffle;
ProbeKernel repeat_mma, read_clock, one_instruction;
// planted.cu
ProbeKernel pass_across_warps, pass_within_warp, pass_to_ldmatrix, pass_from_stmatrix;
ProbeKernel swap_in_shared, swap_in_global, count_in_blocks, read_while_apart, signal_profiler;
ProbeKernel barrier_after_exit, barrier_in_branches, shuffle_against_barrier, shuffle_after_exit;
ProbeKernel shuffle_outside_mask, mma_after_exit, mma_in_branches, spin_on_flag;
ProbeKernel read_shared, write_shared, read_global, write_global, read_vector, read_rows, recurse;

const void *probe_address(ProbeKernel *kernel);
cudaError_t probe_launch(cudaStream_t stream, ProbeKernel *kernel, unsigned blocks, unsigned lanes,
                         size_t shared_bytes, Probe probe);
// These two exit if they fail. The first is uninitialised; the second is zeroed host memory.
void *probe_device_memory(size_t bytes);
void *probe_pinned_memory(size_t bytes);

// In each round, `first` raises a counter, a second queue copies it, and `first` notes the copy.
// Returns how many notes are right, or -1 if CUDA fails.
enum { RELAY_ROUNDS = 16 };
int probe_relay(Queue *first, bool second_follows, bool first_follows);
#endif

#endif
