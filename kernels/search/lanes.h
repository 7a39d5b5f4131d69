// Reductions over a team that is one warp on a GPU. Every lane calls them, and gets the result.
#ifndef KERNELS_SEARCH_LANES_H
#define KERNELS_SEARCH_LANES_H

#include "kernels/device/kernel.h"

enum { WARP_LANES = 32 };

// The most blocks that a multiprocessor holds: 32 on sm_80 and sm_90, and at least 16 elsewhere.
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900)
enum { WARPS_PER_PROCESSOR = 32 };
#else
enum { WARPS_PER_PROCESSOR = 16 };
#endif

#define WARP_KERNEL(name, Args) OCCUPANCY_TEAM_KERNEL(name, Args, WARP_LANES, WARPS_PER_PROCESSOR)

#if HL_GPU
#define EACH_DISTANCE for (int32_t distance = WARP_LANES / 2; distance > 0; distance /= 2)
#define ACROSS(value) __shfl_xor_sync(0xffffffffu, value, distance)
#else
#define EACH_DISTANCE while (false)
#define ACROSS(value) (value)

static inline Grid grid_warps(int64_t count, int64_t cost) {
    return grid_teams(count, WARP_LANES, 0, cost);
}
#endif

// In doubles, so that the order in which a few floats are added almost never changes the result.
HL_FN double lanes_sum(double value) {
    EACH_DISTANCE value += ACROSS(value);
    return value;
}

HL_FN int32_t lanes_count(int32_t value) {
    EACH_DISTANCE value += ACROSS(value);
    return value;
}

HL_FN float larger(float a, float b) { return b > a ? b : a; }

HL_FN float lanes_max(float value) {
    EACH_DISTANCE value = larger(value, ACROSS(value));
    return value;
}

#define LOWEST (-3.0e38f)

// The greatest score so far, with the lowest index among equals. The index is -1 if there is none.
typedef struct {
    float score;
    int32_t index;
} Best;

HL_FN Best best_none(void) {
    Best best = {LOWEST, -1};
    return best;
}

HL_FN Best best_offer(Best best, float score, int32_t index) {
    const bool wins = score > best.score || (score == best.score && index < best.index);
    if (index >= 0 && (wins || best.index < 0)) best.score = score, best.index = index;
    return best;
}

HL_FN int32_t lanes_best(Best best) {
    EACH_DISTANCE {
        const float score = ACROSS(best.score);
        best = best_offer(best, score, ACROSS(best.index));
    }
    return best.index;
}

// Stream compaction: lanes with `yes` get consecutive indices from *count on, and *count advances.
HL_FN int32_t lanes_place(HlTeam team, bool yes, int32_t *count) {
    int32_t place = *count;
#if HL_GPU
    const uint32_t all = __ballot_sync(0xffffffffu, yes);
    place += __popc(all & ((1u << team.lane) - 1));
    *count += __popc(all);
#else
    (void)team;
    *count += yes;
#endif
    return place;
}

#endif
