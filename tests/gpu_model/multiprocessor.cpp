// Four schedulers each issue one instruction in a cycle: from the warp that they last took if it is
// ready, and otherwise from the oldest that is. A warp is ready once the compiler's stall has
// passed, the scoreboards that it awaits are clear, and the instruction's unit is free.
#include "tests/gpu_model/multiprocessor.h"

#include <algorithm>
#include <list>

#include "base/common.h"
#include "tests/gpu_model/memory_system.h"

namespace model {

using namespace emulator::machine;

namespace {

constexpr int64_t NEVER = INT64_MAX;
// Waves of blocks that are executed, unless that would take too many instructions.
constexpr int MAX_WAVES = 3;
constexpr double ENOUGH_INSTRUCTIONS = 1e6;
constexpr int UNITS = (int)Unit::control + 1;

struct Block;

struct TimedWarp {
    int64_t ready = NEVER;
    Unit unit; // of its next instruction
    int64_t issued, scoreboards[SCOREBOARDS];
    Warp *warp;
    Block *block;
    int slot;
};

struct Block {
    ResidentBlock resident;
    std::vector<TimedWarp> warps;
    uint32_t running = 0; // warps that have not ended or come to a barrier
    int64_t started = 0;

    Block(const Launch &launch, int slot) : resident(launch, slot), warps(launch.warps()) {
        for (uint32_t i = 0; i < launch.warps(); i++) {
            warps[i].warp = resident.warps[i], warps[i].block = this;
            warps[i].slot = slot * launch.warps() + i;
        }
    }
};

struct Scheduler {
    std::vector<TimedWarp *> warps; // oldest first
    TimedWarp *latest = nullptr;
    int64_t free_at[UNITS] = {};
    int64_t asleep_until = 0; // none of its warps is ready before
};

class Multiprocessor {
    const Launch &launch;
    const Card &card;
    Simulation result = {};
    const int64_t share; // of the blocks
    int64_t sample;      // of those, at most
    MemorySystem memory;
    Scheduler schedulers[SCHEDULERS];
    std::list<Block> blocks;
    int resident = 0, turn = 0;
    int64_t now = 0, block_cycles = 0;
    double unit_cycles[UNITS] = {};

    static int occupancy(const Launch &launch, const Card &card) {
        const int warps = launch.warps();
        const int by_registers =
            SCHEDULERS * (REGISTERS_PER_SCHEDULER /
                          (ROUND_UP(launch.program.registers, 8) * emulator::WARP_LANES));
        return std::min({MAX_BLOCKS, MAX_WARPS / warps, by_registers / warps,
                         ((card.shared_kib + 1) << 10) / shared_bytes(launch)});
    }

    static int shared_bytes(const Launch &launch) { return (int)launch.shared_bytes + 1024; }

    size_t l1_bytes() const {
        const int64_t taken =
            std::min<int64_t>(occupancy(launch, card), share) * shared_bytes(launch);
        return std::max<int64_t>(MIN_L1_BYTES, L1_AND_SHARED_BYTES - taken);
    }

    // VIADD and fp32 have two half-width units between them, and so take one cycle.
    int cycles_of(Unit unit) const {
        switch (unit) {
        case Unit::fp32:
        case Unit::control: return 1;
        case Unit::wide_multiply: return 4;
        case Unit::special: return SPECIAL_CYCLES;
        case Unit::fp64: return card.fp64_cycles;
        case Unit::tensor: return TENSOR_CYCLES;
        case Unit::half_tensor: return HALF_TENSOR_CYCLES;
        default: return 2;
        }
    }

    static Unit hardware_of(Unit unit) {
        return unit == Unit::wide_multiply ? Unit::multiply
               : unit == Unit::half_tensor ? Unit::tensor
                                           : unit;
    }

    // Finds when a warp can issue its next instruction, which is no earlier than `earliest`.
    static void prepare(TimedWarp &t, int64_t earliest) {
        const Instruction &next = t.warp->next();
        EACH_LANE_OF (scoreboard, next.schedule.awaited)
            earliest = std::max(earliest, t.scoreboards[scoreboard]);
        t.ready = earliest, t.unit = hardware_of(next.unit);
    }

    void wake(Block &block, int64_t at) {
        for (TimedWarp &t : block.warps) prepare(t, at);
        block.running = block.warps.size();
        for (Scheduler &scheduler : schedulers) scheduler.asleep_until = 0;
    }

    // The device assigns blocks round-robin. The simulated sample is spread over the whole grid.
    void start(Block &block, int64_t at) {
        const uint64_t nth = result.executed.size();
        result.executed.push_back(nth * (sample == share ? PROCESSORS : launch.blocks() / sample));
        block.resident.start(result.executed.back());
        block.started = now;
        for (TimedWarp &t : block.warps) {
            t.issued = now;
            std::fill_n(t.scoreboards, SCOREBOARDS, 0);
            schedulers[turn++ % SCHEDULERS].warps.push_back(&t);
        }
        wake(block, at);
        resident++;
    }

    void finish(Block &block) {
        for (Scheduler &s : schedulers) {
            s.warps.erase(std::remove_if(s.warps.begin(), s.warps.end(),
                                         [&](TimedWarp *t) { return t->block == &block; }),
                          s.warps.end());
            s.latest = nullptr;
        }
        block_cycles += now - block.started;
        resident--;
        if ((int64_t)result.executed.size() < sample &&
            result.counts[INSTRUCTIONS] < ENOUGH_INSTRUCTIONS)
            start(block, now + BLOCK_START_CYCLES);
    }

    // Of the instruction that has just been executed. It may add to the stall.
    int latency(const TimedWarp &t, int &stall) {
        const Warp &warp = *t.warp;
        const Unit unit = warp.current->unit;
        if (!warp.executing) return SKIPPED_LATENCY;
        if (warp.access.kind == Access::constant) {
            // A uniform load sets no scoreboard, so the warp waits for it.
            const int miss = memory.misses_constant(warp) ? CONSTANT_MISS_LATENCY : 0;
            if (unit == Unit::uniform) stall += miss;
            return CONSTANT_LATENCY + miss;
        }
        if (warp.access.kind != Access::none) return memory.access(warp, t.slot, now);
        switch (hardware_of(unit)) {
        case Unit::special: return SPECIAL_LATENCY;
        case Unit::fp64: return FP64_LATENCY + card.fp64_cycles;
        case Unit::tensor: return TENSOR_LATENCY;
        case Unit::control:
        case Unit::uniform: return SPECIAL_REGISTER_LATENCY;
        default: return OTHER_LATENCY;
        }
    }

    void count(TimedWarp &t, const Instruction &in) {
        const int lanes = __builtin_popcount(t.warp->path().lanes);
        Profile &profile = result.profile[t.warp->path().next];
        profile.executions++, profile.lanes += lanes, profile.cycles += (double)(now - t.issued);
        t.issued = now;
        result.counts[INSTRUCTIONS]++;
        result.counts[THREAD_INSTRUCTIONS] += lanes;
        result.counts[FP64_INSTRUCTIONS] += in.unit == Unit::fp64;
        result.counts[TENSOR_INSTRUCTIONS] += t.unit == Unit::tensor;
        unit_cycles[(int)t.unit] += cycles_of(in.unit);
    }

    void issue(Scheduler &scheduler, TimedWarp &t) {
        Warp &warp = *t.warp;
        const Instruction &in = warp.next();
        count(t, in);
        scheduler.free_at[(int)t.unit] = now + cycles_of(in.unit);
        warp.access.kind = Access::none, warp.jumped = warp.diverged = false;
        warp.step();

        int stall = std::max<int>(in.schedule.stall, 1) + (warp.jumped ? JUMP_CYCLES : 0) +
                    (warp.diverged ? DIVERGENCE_CYCLES : 0);
        auto set = [&](int scoreboard, int64_t cycles) {
            if (scoreboard < SCOREBOARDS)
                t.scoreboards[scoreboard] = std::max(t.scoreboards[scoreboard], now + cycles);
        };
        set(in.schedule.writing, latency(t, stall));
        const int64_t queued = in.unit == Unit::load_store ? memory.l1_busy - now : 0;
        set(in.schedule.reading, OPERAND_LATENCY + std::max<int64_t>(queued, 0) / 2);

        if (warp.can_run()) return prepare(t, now + stall);
        t.ready = NEVER;
        Block &block = *t.block;
        if (--block.running) return;
        if (block.resident.pass_barrier()) wake(block, now + BARRIER_CYCLES);
        else finish(block);
    }

    int64_t ready_at(const Scheduler &scheduler, const TimedWarp &t) const {
        const int64_t ready = std::max(t.ready, scheduler.free_at[(int)t.unit]);
        if (t.unit != Unit::load_store) return ready;
        return std::max({ready, memory.l1_busy - L1_QUEUE_CYCLES,
                         (int64_t)memory.memory_busy - MEMORY_QUEUE_CYCLES});
    }

    void take_turn(Scheduler &scheduler) {
        if (!scheduler.latest || ready_at(scheduler, *scheduler.latest) > now) {
            scheduler.asleep_until = NEVER;
            auto oldest =
                std::find_if(scheduler.warps.begin(), scheduler.warps.end(), [&](TimedWarp *t) {
                    scheduler.asleep_until =
                        std::min(scheduler.asleep_until, ready_at(scheduler, *t));
                    return scheduler.asleep_until <= now;
                });
            if (oldest == scheduler.warps.end()) return;
            scheduler.latest = *oldest;
        }
        issue(scheduler, *scheduler.latest);
    }

    // Each block that was not executed takes a place for as long as the others did.
    void scale_to_device() {
        const auto executed = (double)result.executed.size();
        const double cycles = std::max((double)now, memory.memory_busy);
        const double rest = ((double)share - executed) *
                            std::max((double)block_cycles / result.occupancy, memory.memory_busy) /
                            executed;
        result.microseconds = std::max((cycles + rest) / CYCLES_PER_MICROSECOND,
                                       (double)launch.blocks() * BLOCK_MICROSECONDS);
        const double slots = SCHEDULERS * cycles;
        result.busy = {
            result.counts[INSTRUCTIONS] / slots,    unit_cycles[(int)Unit::alu] / slots,
            unit_cycles[(int)Unit::tensor] / slots, unit_cycles[(int)Unit::special] / slots,
            unit_cycles[(int)Unit::fp64] / slots,   (double)memory.l1_cycles / cycles};
        result.executed_instructions = result.counts[INSTRUCTIONS];
        for (double &count : result.counts) count *= (double)launch.blocks() / executed;
    }

  public:
    Multiprocessor(const Launch &given, const Card &chosen)
        : launch(given), card(chosen), share(DIVIDE_UP(given.blocks(), PROCESSORS)),
          memory(l1_bytes(), result.counts) {
        result.occupancy = occupancy(launch, card);
        result.profile.resize(launch.program.code.size());
        sample = std::min<int64_t>(share, MAX_WAVES * result.occupancy);
    }

    Simulation run() {
        for (int slot = 0; slot < std::min<int64_t>(sample, result.occupancy); slot++)
            start(blocks.emplace_back(launch, slot), 0);
        while (resident) {
            int64_t next = NEVER;
            for (Scheduler &scheduler : schedulers)
                if (scheduler.asleep_until <= now) take_turn(scheduler);
            for (const Scheduler &scheduler : schedulers)
                next = std::min(next, scheduler.asleep_until);
            now = resident ? std::max(now + 1, next) : now + 1;
        }
        scale_to_device();
        return std::move(result);
    }
};

} // namespace

Simulation simulate(const Launch &launch, const Card &card) {
    return Multiprocessor(launch, card).run();
}

} // namespace model
