// Branches, convergence and barriers, and the instructions by which a warp's lanes exchange values.
#include <algorithm>
#include <ctime>

#include "tests/emulator/machine/shadow.h"
#include "tests/emulator/machine/warp.h"
#include "tests/emulator/threads/order.h"

namespace emulator::machine {

// The given lanes leave the running path for a new one, which is returned.
static Path &part(Warp &w, uint32_t lanes) {
    if (lanes == w.path().lanes) return w.path();
    w.diverged = true;
    Path leaving = w.path();
    leaving.lanes = lanes;
    w.path().lanes &= ~lanes;
    if (w.block.launch.checked) shadow_part_lanes(lanes, w.path().lanes);
    bool first = settings().order == Order::reverse ||
                 (settings().order == Order::shuffled && random_below(2));
    return *w.paths.insert(w.paths.end() - !first, leaving);
}

// Lets go of the paths that wait as this one does, and joins those at the same instruction.
static void release(Warp &w, const Path like) {
    uint32_t released = 0;
    for (size_t i = w.paths.size(); i-- > 0;) {
        Path &path = w.paths[i];
        if (path.wait != like.wait || path.barrier != like.barrier || path.awaited != like.awaited)
            continue;
        path.wait = Path::running;
        auto same = std::find_if(w.paths.begin() + i + 1, w.paths.end(), [&](const Path &other) {
            return other.lanes & released && other.next == path.next;
        });
        released |= path.lanes;
        if (same == w.paths.end()) continue;
        same->lanes |= path.lanes;
        w.paths.erase(w.paths.begin() + i);
    }
    // A __syncwarp orders memory even between lanes that stay apart.
    for (const Path &path : w.paths)
        if (w.block.launch.checked && path.lanes & released && path.lanes != released)
            shadow_part_lanes(path.lanes, released & ~path.lanes);
}

// The lanes that a path still waits for.
static uint32_t absent(const Warp &w, const Path &path) {
    uint32_t lanes = path.awaited & w.alive;
    for (const Path &other : w.paths)
        if (other.wait == path.wait && other.barrier == path.barrier &&
            other.awaited == path.awaited)
            lanes &= ~other.lanes;
    return lanes;
}

// After lanes have begun to wait or have ended: releases what can go on, and puts that last.
static void reschedule(Warp &w) {
    auto latest = [&](auto test) { return std::find_if(w.paths.rbegin(), w.paths.rend(), test); };
    auto waiting = [&](Path::Wait wait) {
        return latest([=](const Path &path) { return path.wait == wait; });
    };
    for (;;) {
        auto complete = latest([&](const Path &path) {
            return (path.wait == Path::convergence || path.wait == Path::warp_barrier) &&
                   !absent(w, path);
        });
        // Converging is only for speed, and a GPU gives it up where it would wait for ever.
        if (complete == w.paths.rend() && waiting(Path::running) == w.paths.rend())
            complete = waiting(Path::convergence);
        if (complete == w.paths.rend()) break;
        release(w, *complete);
    }
    if (auto next = waiting(Path::running); next != w.paths.rend())
        std::rotate(next.base() - 1, next.base(), w.paths.end());
    else if (auto stuck = waiting(Path::warp_barrier); stuck != w.paths.rend())
        w.fail(__builtin_ctz(stuck->lanes), "deadlock: lanes %#x wait with mask %#x for lane %d",
               stuck->lanes, stuck->awaited, __builtin_ctz(absent(w, *stuck)));
}

// Calls `visit(lanes, value)` for each value that the executing lanes hold.
template <typename Visit>
static void each_value(Warp &w, const uint32_t *values, const Visit &visit) {
    for (uint32_t left = w.executing; left;) {
        const uint32_t value = values[__builtin_ctz(left)];
        const uint32_t lanes = left & lanes_where([=](uint32_t l) { return values[l] == value; });
        left &= ~lanes;
        // Those that are left may no longer be in the last path.
        auto own = std::find_if(w.paths.begin(), w.paths.end(),
                                [=](const Path &path) { return path.lanes & lanes; });
        std::rotate(own, own + 1, w.paths.end());
        visit(lanes, value);
    }
}

static void jump(Warp &w, uint32_t lanes, int64_t offset) {
    if (!lanes) return;
    if ((uint64_t)offset / INSTRUCTION_BYTES >= w.block.launch.program.code.size())
        w.fail("a jump out of the kernel");
    w.jumped = true;
    part(w, lanes).next = offset / INSTRUCTION_BYTES;
}

static void branch(Warp &w, const Instruction &in) {
    jump(w, w.executing & w.test(in.leading[0]), in.operands[0].number);
}

static void branch_if_diverged(Warp &w, const Instruction &in) {
    if (w.words(in.operands[0])[0] & w.alive & ~(w.executing & w.test(in.leading[0])))
        jump(w, w.executing, in.operands[1].number);
}

static void branch_indirectly(Warp &w, const Instruction &in) {
    const int64_t base = INSTRUCTION_BYTES * (int64_t)w.path().next + in.operands[1].number;
    each_value(w, w.words(in.operands[0]),
               [&](uint32_t lanes, uint32_t offset) { jump(w, lanes, base + (int32_t)offset); });
}

static void jump_to_register(Warp &w, const Instruction &in) {
    each_value(w, w.words(in.operands[0]), [&](uint32_t lanes, uint32_t offset) {
        jump(w, lanes, in.operands[1].number + offset);
    });
}

static void call(Warp &w, const Instruction &in) {
    (in.operand_count == 1 ? branch : jump_to_register)(w, in);
}

static void exit_lanes(Warp &w, const Instruction &in) {
    const uint32_t lanes = w.executing & w.test(in.trailing[0]);
    if (!lanes) return;
    const bool diverged = w.diverged;
    w.paths.erase(w.paths.begin() + (&part(w, lanes) - w.paths.data()));
    w.diverged = diverged;
    w.alive &= ~lanes;
    reschedule(w);
}

static void wait(Warp &w, uint32_t lanes, Path::Wait kind, uint32_t awaited, uint32_t barrier) {
    Path &path = part(w, lanes);
    path.wait = kind, path.awaited = awaited, path.barrier = barrier;
}

static void set_convergence(Warp &w, const Instruction &in) {
    uint32_t *barrier = w.barriers[in.operands[0].number].lanes;
    const uint32_t lanes = w.executing;
    EACH_LANE (lane) barrier[lane] = lanes >> lane & 1 ? lanes : barrier[lane];
}

static void converge(Warp &w, const Instruction &in) {
    if (w.paths.size() == 1 && w.executing == w.alive) return;
    const uint32_t barrier = in.operands[0].number;
    w.jumped = true;
    wait(w, w.executing, Path::convergence, w.barriers[barrier].lanes[__builtin_ctz(w.executing)],
         barrier);
    reschedule(w);
}

// The executing lanes will not come to the barrier.
static void leave_convergence(Warp &w, const Instruction &in) {
    const uint32_t leaving = w.executing & w.test(in.leading[0]), index = in.operands[0].number;
    if (!leaving) return;
    uint32_t *barrier = w.barriers[index].lanes;
    const uint32_t members = barrier[__builtin_ctz(leaving)];
    EACH_LANE (lane) barrier[lane] &= barrier[lane] == members ? ~leaving : ALL_LANES;
    for (Path &path : w.paths)
        if (path.wait == Path::convergence && path.barrier == index && path.awaited == members)
            path.awaited &= ~leaving;
    reschedule(w);
}

static void save_convergence(Warp &w, const Instruction &in) {
    w.write_row(in.operands[0], 0, w.barriers[in.operands[1].number]);
}

static void restore_convergence(Warp &w, const Instruction &in) {
    EACH_LANE_OF (lane, w.executing)
        w.barriers[in.operands[0].number].lanes[lane] = w.words(in.operands[1])[lane];
}

static void sync_warp(Warp &w, const Instruction &in) {
    each_value(w, w.words(in.operands[0]), [&](uint32_t lanes, uint32_t mask) {
        if (lanes & ~mask)
            w.fail(__builtin_ctz(lanes & ~mask), "missing lane: it is not in its own mask %#x",
                   mask);
        wait(w, lanes, Path::warp_barrier, mask, 0);
    });
    reschedule(w);
}

static void sync_whole_warp(Warp &w, const Instruction &) {
    if (w.executing == w.alive) return;
    wait(w, w.executing, Path::warp_barrier, ALL_LANES, 0);
    reschedule(w);
}

static void sync_block(Warp &w, const Instruction &in) {
    if (in.operand_count != 1 || in.operands[0].number != 0) w.fail("unknown kind of barrier");
    wait(w, w.executing, Path::block_barrier, 0, 0);
    reschedule(w);
}

static void trap(Warp &w, const Instruction &) { w.fail("the kernel trapped"); }

static void nothing(Warp &, const Instruction &) {}

static void read_special(Warp &w, const Instruction &in) {
    const uint3 block_index = w.block.index;
    w.write(in.operands[0], [&](uint32_t lane) -> uint32_t {
        auto thread = [&] {
            return unflatten(w.index * WARP_LANES + lane, w.block.launch.block_size);
        };
        switch (in.operands[1].special) {
        case Special::thread_x: return (w.index * WARP_LANES + lane) % w.block.launch.block_size.x;
        case Special::thread_y: return thread().y;
        case Special::thread_z: return thread().z;
        case Special::block_x: return block_index.x;
        case Special::block_y: return block_index.y;
        case Special::block_z: return block_index.z;
        case Special::lane: return lane;
        case Special::lanes_below: return (1u << lane) - 1;
        case Special::shared_window: return SHARED_WINDOW;
        case Special::zero: return 0;
        case Special::timer: break;
        }
        w.fail("unknown instruction");
    });
}

static void read_wide_special(Warp &w, const Instruction &in) {
    timespec now = {};
    if (in.operands[1].special == Special::timer) clock_gettime(CLOCK_MONOTONIC, &now);
    else if (in.operands[1].special != Special::zero) w.fail("unknown instruction");
    w.write_wide(in.operands[0],
                 [=](uint32_t) { return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec; });
}

// Its predicate says that the lanes disagree.
static void make_uniform(Warp &w, const Instruction &in) {
    const uint32_t *values = w.words(in.operands[1]), value = values[__builtin_ctz(w.executing)];
    const uint32_t others =
        w.executing & lanes_where([=](uint32_t l) { return values[l] != value; });
    w.write(in.operands[0], [=](uint32_t) { return value; });
    w.set(in.leading[0], others ? ALL_LANES : 0);
}

template <bool ALL> static void vote(Warp &w, const Instruction &in) {
    const uint32_t ballot = w.executing & w.test(in.trailing[1]);
    if (in.operand_count) w.write(in.operands[0], [=](uint32_t) { return ballot; });
    w.set(in.trailing[0], (ALL ? ballot == w.executing : ballot != 0) ? ALL_LANES : 0);
}

enum class Reduction { sum, maximum, either };
template <Reduction KIND> static void reduce(Warp &w, const Instruction &in) {
    uint32_t result = KIND == Reduction::maximum ? SIGN_BIT : 0;
    EACH_LANE_OF (lane, w.executing) {
        uint32_t value = w.words(in.operands[1])[lane];
        result = KIND == Reduction::sum       ? result + value
                 : KIND == Reduction::maximum ? std::max((int32_t)result, (int32_t)value)
                                              : result | value;
    }
    w.write(in.operands[0], [=](uint32_t) { return result; });
}

// As PTX's shfl.sync: the last operand holds a bound and, from bit 8, the mask of a segment.
enum class Shuffle { index, up, down, butterfly };
template <Shuffle KIND> static void shuffle(Warp &w, const Instruction &in) {
    const uint32_t *values = w.words(in.operands[1]), *steps = w.words(in.operands[2]),
                   *bounds = w.words(in.operands[3]);
    Row result = {};
    uint32_t valid = 0;
    EACH_LANE_OF (lane, w.executing) {
        const int32_t own = lane, step = steps[lane] & 31, segment = bounds[lane] >> 8 & 31;
        const int32_t bound = (own & segment) | (bounds[lane] & 31 & ~segment);
        int32_t source = KIND == Shuffle::up          ? own - step
                         : KIND == Shuffle::down      ? own + step
                         : KIND == Shuffle::butterfly ? own ^ step
                                                      : (own & segment) | (step & ~segment);
        if (KIND == Shuffle::up ? source >= bound : source <= bound) valid |= 1u << lane;
        else source = own;
        if (!(w.executing >> source & 1))
            w.fail(lane, "missing lane: it reads lane %d, which takes no part", source);
        result.lanes[lane] = values[source];
    }
    w.access.kind = Access::shuffle;
    w.write_row(in.operands[0], 0, result);
    w.set(in.leading[0], valid);
}

const std::initializer_list<Opcode> control_opcodes = {
    {"BAR.SYNC.DEFER_BLOCKING", "", Unit::control, sync_block},
    {"BMOV.32", "", Unit::control, restore_convergence},
    {"BMOV.32.CLEAR", "", Unit::control, save_convergence},
    {"BPT.TRAP", "", Unit::control, trap},
    {"BRA", "", Unit::control, branch},
    {"BRA.DIV", "", Unit::control, branch_if_diverged},
    {"BREAK", "", Unit::control, leave_convergence},
    {"BRX", "", Unit::control, branch_indirectly},
    {"BRXU", "", Unit::control, branch_indirectly},
    {"BSSY", "", Unit::control, set_convergence},
    {"BSYNC", "", Unit::control, converge},
    {"CALL.REL.NOINC", "", Unit::control, call},
    {"CS2R", "", Unit::alu, read_wide_special},
    {"ENDCOLLECTIVE", "", Unit::alu, nothing},
    {"EXIT", "", Unit::control, exit_lanes},
    {"NOP", "", Unit::control, nothing},
    {"R2UR", "", Unit::uniform, make_uniform},
    {"REDUX.MAX.S32", "", Unit::uniform, reduce<Reduction::maximum>},
    {"REDUX.OR", "", Unit::uniform, reduce<Reduction::either>},
    {"REDUX.SUM", "S32", Unit::uniform, reduce<Reduction::sum>},
    {"RET.REL.NODEC", "", Unit::control, jump_to_register},
    {"S2R", "", Unit::control, read_special},
    {"S2UR", "", Unit::uniform, read_special},
    {"SHFL.BFLY", "", Unit::load_store, shuffle<Shuffle::butterfly>},
    {"SHFL.DOWN", "", Unit::load_store, shuffle<Shuffle::down>},
    {"SHFL.IDX", "", Unit::load_store, shuffle<Shuffle::index>},
    {"SHFL.UP", "", Unit::load_store, shuffle<Shuffle::up>},
    {"VOTE.ALL", "", Unit::alu, vote<true>},
    {"VOTE.ANY", "", Unit::alu, vote<false>},
    {"VOTEU.ALL", "", Unit::uniform, vote<true>},
    {"VOTEU.ANY", "", Unit::uniform, vote<false>},
    {"WARPSYNC", "COLLECTIVE", Unit::control, sync_warp},
    {"WARPSYNC.ALL", "", Unit::control, sync_whole_warp},
    {"YIELD", "", Unit::control, nothing},
    // The parts of a __threadfence, which orders nothing that shadow memory would count on.
    {"CCTL.IVALL", "", Unit::control, nothing},
    {"CGAERRBAR", "", Unit::control, nothing},
    {"ERRBAR", "", Unit::control, nothing},
    {"MEMBAR.SC.GPU", "", Unit::control, nothing}};

} // namespace emulator::machine
