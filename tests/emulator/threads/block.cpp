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

void kernel_run(const KernelLaunch &launch, const uint8_t *left_out) {
    fault_catch_signals();
    const auto &[kernel, grid_size, block_size, shared_bytes, args, count] = launch;
    const uint32_t thread_count = launch.threads();
    for (uint32_t i = 0; i < thread_count; i++) {
        if (!threads[i].fiber.stack) fiber_create(&threads[i].fiber, thread_main);
        threads[i].index = unflatten(i, block_size);
        threads[i].lane = i % WARP_LANES;
    }
    block = {kernel, {}, block_size, grid_size, shared_region(shared_bytes), args, count, 0};
    for (Walk walk = order_walk(launch.blocks()); walk.left; walk.advance()) {
        if (left_out && left_out[walk.at]) continue;
        block.index = unflatten(walk.at, grid_size);
        region_fill_with_nan(block.shared);
        while (run_to_barrier(thread_count)) continue;
        region_check_margins(block.shared);
    }
    block.kernel = nullptr;
}

} // namespace emulator
