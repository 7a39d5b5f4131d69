// The time that a multiprocessor's accesses take: shared memory's banks, the L1 cache, and its
// share of the L2 cache and of DRAM.
#ifndef TESTS_GPU_MODEL_MEMORY_SYSTEM_H
#define TESTS_GPU_MODEL_MEMORY_SYSTEM_H

#include <unordered_map>
#include <unordered_set>

#include "tests/emulator/machine/warp.h"
#include "tests/gpu_model/counts.h"

namespace model {

class MemorySystem {
    struct Line {
        uint64_t tag;
        uint8_t sectors; // a bit for each that it holds
        int64_t filled;  // when the latest has arrived
    };
    static constexpr int WAYS = 4;

    Counts &counts;
    std::vector<Line> lines; // in sets, the most recently used first
    std::unordered_set<uint64_t> in_l2;
    std::unordered_set<uintptr_t> constants;
    std::unordered_map<const emulator::Region *, uint64_t> numbers;
    const emulator::Region *latest = nullptr;
    uint64_t latest_base = 0;
    int64_t now = 0;

    struct Sectors;
    int occupy(int wavefronts);
    double transfer(bool from_dram);
    int touch(uint64_t sector, bool is_store, bool is_stack, bool is_large);
    bool locate_global(const emulator::machine::Access &access, Sectors &sectors);
    int load_or_store(const emulator::machine::Warp &warp, int slot);
    void prefetch(const emulator::machine::Access &access);

  public:
    // Until when the L1, and what lies beyond it, are taken by the accesses so far.
    int64_t l1_busy = 0;
    double memory_busy = 0;
    int64_t l1_cycles = 0; // in which it has been busy

    MemorySystem(size_t l1_bytes, Counts &counted);

    // Cycles until the result of the warp's latest access is ready. Warps that are resident
    // together have different slots.
    int access(const emulator::machine::Warp &warp, int slot, int64_t cycle);
    // Whether the latest load of a constant was the first from its cache line.
    bool misses_constant(const emulator::machine::Warp &warp);
};

} // namespace model

#endif
