// The order in which blocks, warps and lanes take their turns.
#ifndef TESTS_EMULATOR_THREADS_ORDER_H
#define TESTS_EMULATOR_THREADS_ORDER_H

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "tests/emulator/settings.h"

namespace emulator {

// One stream for the whole process, so that no two launches are shuffled alike.
inline uint64_t random_below(uint64_t limit) {
    static uint64_t state = settings().seed;
    state = state * 6364136223846793005u + 1442695040888963407u; // Knuth's MMIX generator
    return (uint64_t)((unsigned __int128)state * limit >> 64);
}

// Fills `turns` with 0 to count - 1.
inline void order_turns(uint32_t *turns, uint32_t count) {
    std::iota(turns, turns + count, 0);
    if (settings().order == Order::reverse) std::reverse(turns, turns + count);
    if (settings().order == Order::shuffled)
        for (uint32_t i = count; i > 1; i--) std::swap(turns[i - 1], turns[random_below(i)]);
}

// Blocks may be too many to list: each is a stride after the last, modulo their count.
struct Walk {
    uint64_t at, stride, count, left;

    void advance() { at = (at + stride) % count, left--; }
};

inline Walk order_walk(uint64_t count) {
    if (settings().order == Order::forward) return {0, 1, count, count};
    if (settings().order == Order::reverse) return {count - 1, count - 1, count, count};
    Walk walk = {random_below(count), random_below(count), count, count};
    while (std::gcd(walk.stride, count) != 1) walk.stride++;
    return walk;
}

} // namespace emulator

#endif
