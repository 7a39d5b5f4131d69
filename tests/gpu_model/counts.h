// What is counted in a launch. Instructions are those of warps.
#ifndef TESTS_GPU_MODEL_COUNTS_H
#define TESTS_GPU_MODEL_COUNTS_H

#include <array>

namespace model {

enum Count {
    INSTRUCTIONS,
    THREAD_INSTRUCTIONS, // the sum of their active lanes
    SECTORS,             // of 32 bytes, that requests to global memory touch
    LOCAL_ACCESSES,      // instructions that reach a thread's stack
    FP64_INSTRUCTIONS,
    REQUESTS,          // to global memory
    SHARED_WAVEFRONTS, // passes through shared memory's banks
    TENSOR_INSTRUCTIONS,
    L2_BYTES,
    DRAM_BYTES,
    COUNTS
};

constexpr const char *COUNT_NAMES[COUNTS] = {"instructions",      "thread_instructions", "sectors",
                                             "local_accesses",    "fp64_instructions",   "requests",
                                             "shared_wavefronts", "tensor_instructions", "l2_bytes",
                                             "dram_bytes"};

using Counts = std::array<double, COUNTS>;

// The parts of a multiprocessor whose share of busy cycles is reported.
enum Pipe { ISSUE, ALU, TENSOR, SPECIAL, FP64, L1, PIPES };
constexpr const char *PIPE_NAMES[PIPES] = {"issue", "alu", "tensor", "special", "fp64", "l1"};

} // namespace model

#endif
