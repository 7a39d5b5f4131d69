// CUDA's barriers, votes and shuffles. Each is a macro, so that a report can name its line.
#ifndef TESTS_EMULATOR_SHIM_COLLECTIVES_H
#define TESTS_EMULATOR_SHIM_COLLECTIVES_H

#include <cstring>

#include "tests/emulator/fault.h"
#include "tests/emulator/threads/warp.h"

namespace emulator {

// Stands for the site of the next barrier, if set.
inline const Site *barrier_caller;

EMULATOR_INLINE void sync_threads(const Site *site) {
    if (barrier_caller) site = barrier_caller;
    barrier_caller = nullptr;
    stop(site, ALL_LANES);
}

EMULATOR_INLINE void sync_warp(const Site *site, uint32_t mask = ALL_LANES) { stop(site, mask); }

EMULATOR_INLINE uint32_t ballot(const Site *site, uint32_t mask, bool predicate) {
    exchange.in.value[running->lane] = predicate;
    stop(site, mask);
    return (uint32_t)exchange.out.value[running->lane];
}

EMULATOR_INLINE int all(const Site *site, uint32_t mask, bool predicate) {
    return ballot(site, mask, !predicate) == 0;
}

enum class Shuffle { index, up, down, butterfly };

// `width` splits the warp into segments. A lane whose source is out of reach keeps its own value.
template <Shuffle mode>
EMULATOR_INLINE uint32_t source_lane(uint32_t lane, uint32_t operand, uint32_t width) {
    uint32_t first = lane & ~(width - 1), last = first + width - 1;
    operand %= WARP_LANES;
    if (mode == Shuffle::index) return first + (operand & (width - 1));
    if (mode == Shuffle::up) return lane >= first + operand ? lane - operand : lane;
    uint32_t source = mode == Shuffle::down ? lane + operand : lane ^ operand;
    return source <= last ? source : lane;
}

// Small integers are promoted, as CUDA's overloads do.
template <Shuffle mode, typename T>
EMULATOR_INLINE auto shuffle(const Site *site, uint32_t mask, T given, uint32_t operand,
                             uint32_t width = WARP_LANES) {
    auto value = +given;
    static_assert(sizeof value <= sizeof(uint64_t));
    if (width == 0 || width > WARP_LANES || (width & (width - 1)))
        fault("%s has width %u, which must be a power of 2 up to 32", describe(site).text, width);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    exchange.in.value[running->lane] = bits;
    exchange.in.source[running->lane] = source_lane<mode>(running->lane, operand, width);
    stop(site, mask);
    memcpy(&value, &exchange.out.value[running->lane], sizeof value);
    return value;
}

} // namespace emulator

#define __syncthreads() emulator::sync_threads(EMULATOR_SITE(barrier, "__syncthreads"))
#define __syncwarp(...)                                                                            \
    emulator::sync_warp(EMULATOR_SITE(sync_warp, "__syncwarp") __VA_OPT__(, ) __VA_ARGS__)

#define __ballot_sync(...) emulator::ballot(EMULATOR_SITE(vote, "__ballot_sync"), __VA_ARGS__)
#define __any_sync(...) (int)(emulator::ballot(EMULATOR_SITE(vote, "__any_sync"), __VA_ARGS__) != 0)
#define __all_sync(...) emulator::all(EMULATOR_SITE(vote, "__all_sync"), __VA_ARGS__)

#define EMULATOR_SHUFFLE(mode, name, ...)                                                          \
    emulator::shuffle<emulator::Shuffle::mode>(EMULATOR_SITE(shuffle, name), __VA_ARGS__)
#define __shfl_sync(...) EMULATOR_SHUFFLE(index, "__shfl_sync", __VA_ARGS__)
#define __shfl_up_sync(...) EMULATOR_SHUFFLE(up, "__shfl_up_sync", __VA_ARGS__)
#define __shfl_down_sync(...) EMULATOR_SHUFFLE(down, "__shfl_down_sync", __VA_ARGS__)
#define __shfl_xor_sync(...) EMULATOR_SHUFFLE(butterfly, "__shfl_xor_sync", __VA_ARGS__)

#endif
