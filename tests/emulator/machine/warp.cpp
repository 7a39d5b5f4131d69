// Sets up launches and blocks as a GPU does, and runs them.
#include "tests/emulator/machine/warp.h"

#include <cstdarg>
#include <cstring>

#include "base/common.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/machine/shadow.h"
#include "tests/emulator/threads/order.h"

namespace emulator::machine {

// Constant bank 0 as the driver fills it. The descriptor of global memory may hold anything.
struct LaunchConstants {
    dim3 block_size, grid_size;
    uint64_t shared_window, stack_window;
    uint32_t stack_top;
};
constexpr size_t LAUNCH_CONSTANTS_END = 0x2c, DESCRIPTOR = 0x208, PARAMETERS = 0x210;
constexpr size_t BANK_BYTES = 64 << 10;

// Every kernel's parameters are (Args, int64_t).
Launch::Launch(const KernelLaunch &launch, const Program &code, size_t stack_limit)
    : KernelLaunch(launch), program(code),
      stack_bytes(ROUND_UP(std::max<size_t>(code.frame_bytes, stack_limit), 16)),
      parameters(PARAMETERS + ROUND_UP(kernel->args_bytes, 8) + sizeof count),
      checked(settings().executes_machine_code) {
    const LaunchConstants constants = {block_size, grid_size, (uint64_t)SHARED_WINDOW << 32,
                                       (uint64_t)STACK_WINDOW << 32, (uint32_t)stack_bytes};
    memcpy(parameters.data(), &constants, LAUNCH_CONSTANTS_END);
    memcpy(&parameters[PARAMETERS], args, kernel->args_bytes);
    memcpy(&parameters[parameters.size() - sizeof count], &count, sizeof count);
}

const uint8_t *Launch::constant(int bank, uint32_t offset, size_t bytes) const {
    if (bank >= BANKS || (bank == 0 && offset >= LAUNCH_CONSTANTS_END && offset < DESCRIPTOR))
        return nullptr;
    const std::vector<uint8_t> &all = bank == 0 ? parameters : program.banks[bank];
    // The compiler hoists loads above the tests of their indices, which is harmless within a bank.
    static const uint64_t nothing = ~uint64_t{0};
    return offset + bytes <= all.size() ? &all[offset]
           : offset < BANK_BYTES        ? (const uint8_t *)&nothing
                                        : nullptr;
}

// One region for each size, so that its bounds are exact.
static const Region *reused_region(const char *kind, size_t bytes, int slot) {
    static std::map<std::tuple<const char *, size_t, int>, const Region *> made;
    const Region *&region = made[{kind, bytes, slot}];
    if (!region) region = region_create(kind, bytes, 16);
    if (!region) fault("no memory for %s", kind);
    return region;
}

// Registers are 40 KB for a warp, so their memory is used again.
struct alignas(Warp) WarpStorage {
    uint8_t bytes[sizeof(Warp)];
};
static std::vector<std::unique_ptr<WarpStorage>> spare_warps;

ResidentBlock::ResidentBlock(const Launch &owner, int slot)
    : launch(owner), shared(reused_region("shared memory", owner.shared_bytes, slot)),
      stacks(reused_region("a thread's stack", owner.stack_bytes * owner.threads(), slot)) {
    for (uint32_t i = 0; i < launch.warps(); i++) {
        if (spare_warps.empty()) spare_warps.push_back(std::make_unique<WarpStorage>());
        warps.push_back(new (spare_warps.back().release()) Warp(*this, i));
        spare_warps.pop_back();
    }
}

ResidentBlock::~ResidentBlock() {
    for (Warp *warp : warps) {
        warp->~Warp();
        spare_warps.emplace_back((WarpStorage *)warp);
    }
}

void ResidentBlock::start(uint64_t flat_index) {
    index = unflatten(flat_index, launch.grid_size);
    region_fill_with_nan(shared);
    for (Warp *warp : warps) {
        uint32_t lanes = std::min(WARP_LANES, launch.threads() - warp->index * WARP_LANES);
        warp->alive = ALL_LANES >> (WARP_LANES - lanes);
        warp->paths.assign(1, {0, warp->alive, Path::running, 0, 0});
        std::fill_n(warp->predicates, PREDICATES, 0);
        warp->predicates[TRUE_PREDICATE] = ALL_LANES;
        warp->idle_atomics = 0;
    }
}

static std::string describe_place(const Program &program, size_t index) {
    char offset[32];
    snprintf(offset, sizeof offset, " (at %#zx)", INSTRUCTION_BYTES * index);
    std::string text = program.code[index].text + offset;
    const std::vector<std::vector<std::string>> lines = source_lines(program);
    for (const std::string &line : lines.at(index)) text += "\n    " + line;
    return text;
}

bool ResidentBlock::pass_barrier() {
    const Warp *first = nullptr;
    for (const Warp *warp : warps)
        if (!first && warp->alive) first = warp;
    if (!first) return false;

    const uint32_t after = first->path().next;
    for (Warp *warp : warps) {
        const uint32_t first_thread = warp->index * WARP_LANES;
        uint32_t arrived = 0;
        for (const Path &path : warp->paths)
            if (path.next == after) arrived |= path.lanes;
        const uint32_t absent =
            __builtin_popcount(arrived) == WARP_LANES ? WARP_LANES : __builtin_ctz(~arrived);
        if (absent < WARP_LANES && first_thread + absent < launch.threads())
            fault("divergent barrier: thread %u %s, while others wait at\n  %s",
                  first_thread + absent, warp->alive >> absent & 1 ? "is elsewhere" : "has ended",
                  describe_place(launch.program, after - 1).c_str());
    }
    for (Warp *warp : warps) {
        warp->paths.assign(1, {after, warp->alive, Path::running, 0, 0});
        warp->idle_atomics = 0;
    }
    return true;
}

void Warp::fail(uint32_t lane, const char *format, ...) const {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const Program &program = block.launch.program;
    emulator::block.index = block.index;
    fault("%s\n  thread %u, %s", message, index * WARP_LANES + lane,
          describe_place(program, current - program.code.data()).c_str());
}

void run(const Launch &launch) {
    ResidentBlock resident(launch, 0);
    shadow_begin_launch();
    for (Walk walk = order_walk(launch.blocks()); walk.left; walk.advance()) {
        resident.start(walk.at);
        emulator::block.index = resident.index;
        shadow_begin_block();
        do {
            uint32_t turns[MAX_THREADS / WARP_LANES];
            order_turns(turns, launch.warps());
            for (uint32_t i = 0; i < launch.warps(); i++) {
                shadow_begin_warp(turns[i]);
                for (Warp &warp = *resident.warps[turns[i]]; warp.can_run();) warp.step();
            }
            shadow_pass_barrier();
        } while (resident.pass_barrier());
    }
}

} // namespace emulator::machine
