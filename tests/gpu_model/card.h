// The model's constants, which describe an H100 SXM. Only measurements on a card may change them.
#ifndef TESTS_GPU_MODEL_CARD_H
#define TESTS_GPU_MODEL_CARD_H

namespace model {

// What differs between the cards that can be chosen.
struct Card {
    const char *name;
    int shared_kib;  // for a block; a multiprocessor has one more
    int fp64_cycles; // for which a warp's instruction occupies the unit
    int memory_mib;
};

constexpr Card CARDS[] = {{"h100", 227, 2, 80000}, {"rtx4090", 99, 64, 24000}};

constexpr int PROCESSORS = 132;
constexpr double CYCLES_PER_MICROSECOND = 1700;

// A multiprocessor.
constexpr int SCHEDULERS = 4, MAX_BLOCKS = 32, MAX_WARPS = 64;
constexpr int REGISTERS_PER_SCHEDULER = 16384;
constexpr int L1_AND_SHARED_BYTES = 248 << 10, MIN_L1_BYTES = 16 << 10;

// Cycles for which an instruction occupies its scheduler's unit.
constexpr int SPECIAL_CYCLES = 8, TENSOR_CYCLES = 7, HALF_TENSOR_CYCLES = 4;

// Cycles until a result whose latency varies is ready. The others are in the compiler's stalls.
constexpr int SPECIAL_LATENCY = 20, FP64_LATENCY = 12, TENSOR_LATENCY = 33, OTHER_LATENCY = 14;
constexpr int SPECIAL_REGISTER_LATENCY = 25, CONSTANT_LATENCY = 30, CONSTANT_MISS_LATENCY = 80;
constexpr int SHARED_LATENCY = 22, MATRIX_LATENCY = 25, L1_LATENCY = 32;
constexpr int L2_LATENCY = 270, DRAM_LATENCY = 620;
constexpr int SKIPPED_LATENCY = 4; // of an instruction that no lane executes
constexpr int OPERAND_LATENCY = 8; // until its operands have been read

// Cycles that a warp loses.
constexpr int JUMP_CYCLES = 7, DIVERGENCE_CYCLES = 8, BARRIER_CYCLES = 20, BLOCK_START_CYCLES = 150;

// A multiprocessor's share of the bandwidths, in bytes a cycle.
constexpr double L2_BANDWIDTH = 25, DRAM_BANDWIDTH = 12;
// A buffer of more bytes is taken to be in DRAM when a kernel first touches it, and others in L2.
constexpr double L2_RESIDENT_BYTES = 24e6;
// Cycles of work that may be queued for the L1, and beyond it, before more must wait.
constexpr int L1_QUEUE_CYCLES = 32, MEMORY_QUEUE_CYCLES = 1500;

// The device starts no more than one block in so many microseconds.
constexpr double BLOCK_MICROSECONDS = 0.0006;

// A launch takes `factor` times its simulated time, and `gap` microseconds more.
struct Overhead {
    double kernel_factor, library_factor, gap;
};
constexpr Overhead FASTEST = {0.9, 0.75, 1.2}, LIKELY = {1.08, 1.08, 1.8},
                   SLOWEST = {1.35, 1.6, 2.5};

} // namespace model

#endif
