#include "tests/emulator/threads/block.h"

#include <map>

#include "base/common.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/threads/order.h"
#include "tests/emulator/threads/warp.h"

namespace emulator {

static constexpr Site KERNEL_END = {Operation::exit, "the kernel's end", nullptr, 0};
static Thread threads[MAX_THREADS];

// A fiber serves the same thread of every block.
[[noreturn]] static void thread_main() {
    fiber_arrive(nullptr);
    for (;;) {
        block.kernel->function(block.args, block.count);
        stop(&KERNEL_END, ALL_LANES);
    }
}

static uint3 unflatten(uint64_t index, uint3 size) {
    return {(uint32_t)(index % size.x), (uint32_t)(index / size.x % size.y),
            (uint32_t)(index / size.x / size.y)};
}

static Thread *chain(Thread *warp, uint32_t ready, const uint32_t *lane_turns) {
    Thread *first = &scheduler;
    for (uint32_t turn = WARP_LANES; turn-- > 0;) {
        uint32_t lane = lane_turns[turn];
        if (!(ready >> lane & 1)) continue;
        warp[lane].next = first;
        first = &warp[lane];
    }
    return first;
}

// Until no lane can go on without the rest of the block.
static void run_warp(Thread *warp, uint32_t lanes, const uint32_t *lane_turns) {
    for (uint32_t lane = lanes; lane < WARP_LANES; lane++) stops.site[lane] = &KERNEL_END;
    block.idle_atomics = 0;
    Thread *first = nullptr;
    for (uint32_t ready = ALL_LANES >> (WARP_LANES - lanes), chained = 0; ready;
         ready = warp_complete_collectives()) {
        if (ready != chained) first = chain(warp, ready, lane_turns);
        chained = ready;
        running = first;
        fiber_switch(&scheduler.fiber, &first->fiber);
    }
}

// Takes every thread to the next barrier. False if they all ended instead.
static bool run_to_barrier(uint32_t thread_count) {
    uint32_t warps = DIVIDE_UP(thread_count, WARP_LANES);
    uint32_t warp_turns[MAX_THREADS / WARP_LANES], lane_turns[WARP_LANES];
    order_turns(warp_turns, warps);
    order_turns(lane_turns, WARP_LANES);
    const Site *meeting = nullptr;
    for (uint32_t turn = 0; turn < warps; turn++) {
        uint32_t first = warp_turns[turn] * WARP_LANES;
        uint32_t lanes = std::min(WARP_LANES, thread_count - first);
        run_warp(&threads[first], lanes, lane_turns);
        if (!meeting) meeting = stops.site[0];
        for (uint32_t lane = 0; lane < lanes; lane++)
            if (stops.site[lane] != meeting)
                fault("divergent barrier: thread %u is at %s, and thread %u at %s",
                      warp_turns[0] * WARP_LANES, describe(meeting).text, first + lane,
                      describe(stops.site[lane]).text);
    }
    return meeting != &KERNEL_END;
}

// One region for each size, so that each ends at a guard page.
static const Region *shared_region(size_t bytes) {
    static std::map<size_t, const Region *> by_size;
    const Region *&region = by_size[bytes];
    if (!region) region = region_create("shared memory", bytes, 16);
    if (!region) fault("no memory for a block's shared memory");
    return region;
}

void kernel_run(const Kernel *kernel, dim3 grid_size, dim3 block_size, size_t shared_bytes,
                const void *args, int64_t count) {
    fault_catch_signals();
    uint32_t thread_count = block_size.x * block_size.y * block_size.z;
    for (uint32_t i = 0; i < thread_count; i++) {
        if (!threads[i].fiber.stack) fiber_create(&threads[i].fiber, thread_main);
        threads[i].index = unflatten(i, block_size);
        threads[i].lane = i % WARP_LANES;
    }
    uint64_t blocks = (uint64_t)grid_size.x * grid_size.y * grid_size.z;
    Walk walk = order_walk(blocks);
    block = {kernel, {}, block_size, grid_size, shared_region(shared_bytes), args, count, 0};
    for (uint64_t turn = 0, next = walk.first; turn < blocks; turn++) {
        block.index = unflatten(next, grid_size);
        next = (next + walk.stride) % blocks;
        region_fill_with_nan(block.shared);
        while (run_to_barrier(thread_count)) continue;
        region_check_margins(block.shared);
    }
    block.kernel = nullptr;
}

} // namespace emulator
