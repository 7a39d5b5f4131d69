// The state of a launch, a block and a warp, and how an instruction's handler reaches it.
#ifndef TESTS_EMULATOR_MACHINE_WARP_H
#define TESTS_EMULATOR_MACHINE_WARP_H

#include <memory>

#include "tests/emulator/machine/cubin.h"
#include "tests/emulator/settings.h"

namespace emulator::machine {

// The upper halves of the generic addresses of shared memory and of a thread's stack.
constexpr uint32_t SHARED_WINDOW = 0xfffe0000, STACK_WINDOW = 0xffff0000;

struct Launch : KernelLaunch {
    const Program &program;
    size_t stack_bytes;              // of a thread
    std::vector<uint8_t> parameters; // constant bank 0
    bool checked;                    // against shadow memory

    Launch(const KernelLaunch &launch, const Program &code, size_t stack_limit);

    // Null where the bank has no such bytes.
    const uint8_t *constant(int bank, uint32_t offset, size_t bytes) const;
};

// The warps and memory that one block after another runs in.
class ResidentBlock {
  public:
    const Launch &launch;
    uint3 index = {};
    const Region *shared, *stacks;
    std::vector<Warp *> warps;

    // Blocks that are resident together need different slots.
    ResidentBlock(const Launch &owner, int slot);
    ResidentBlock(const ResidentBlock &) = delete;
    ~ResidentBlock();

    void start(uint64_t flat_index);
    // Call it when no warp can go on. Lets them past their barrier, or is false if all have ended.
    bool pass_barrier();
    bool owns(const Region *region) const { return region == shared || region == stacks; }
};

// An instruction's use of memory.
struct Access {
    enum Kind { none, load, store, atomic, prefetch, constant, shuffle } kind;
    bool matrices;                  // each lane names a row, eight to a matrix
    uint32_t bytes;                 // for each lane
    uint32_t global, shared, stack; // the lanes that reach each
    uint8_t *places[WARP_LANES];
    uint32_t constant_address; // of the first lane, with the bank in its upper half
};

// Lanes that are at the same instruction, and execute it together.
struct Path {
    uint32_t next, lanes;
    // It may wait for the `awaited` lanes, at a convergence barrier, a __syncwarp or a
    // __syncthreads.
    enum Wait { running, convergence, warp_barrier, block_barrier } wait;
    uint32_t awaited, barrier;
};

// These read an operand for a lane, with its modifiers applied.
struct Integer {
    const uint32_t *row;
    uint32_t flip, add;
    uint32_t operator()(uint32_t lane) const { return (row[lane] ^ flip) + add; }
    // Negating zero carries.
    uint64_t with_carry(uint32_t lane) const { return (uint64_t)(row[lane] ^ flip) + add; }
};

struct Wide {
    const uint32_t *low, *high;
    uint64_t operator()(uint32_t lane) const { return (uint64_t)high[lane] << 32 | low[lane]; }
};

constexpr uint32_t SIGN_BIT = 0x80000000, EXPONENT_BITS = 0x7f800000;

struct Float {
    const uint32_t *row;
    uint32_t keep, keep_of_subnormal, flip;
    uint32_t bits(uint32_t lane) const {
        return (row[lane] & (row[lane] & EXPONENT_BITS ? keep : keep_of_subnormal)) ^ flip;
    }
    float operator()(uint32_t lane) const { return __builtin_bit_cast(float, bits(lane)); }
};

struct Double {
    Wide words;
    uint64_t keep, flip;
    double operator()(uint32_t lane) const {
        return __builtin_bit_cast(double, (words(lane) & keep) ^ flip);
    }
};

// The lanes for which `test` holds.
template <typename Test> EMULATOR_INLINE uint32_t lanes_where(const Test &test) {
    uint32_t lanes = 0;
    EACH_LANE (lane) lanes |= (uint32_t)test(lane) << lane;
    return lanes;
}

class Warp {
  public:
    Row rows[ROWS];
    Row barriers[16]; // in each lane, the lanes that are to converge there
    uint32_t predicates[PREDICATES];
    ResidentBlock &block;
    uint32_t index, alive;
    std::vector<Path> paths; // the last one runs, unless all are waiting
    uint32_t idle_atomics;   // made in a row without changing anything

    // Of the latest instruction.
    const Instruction *current;
    uint32_t executing; // the lanes of its path that passed its guard
    bool jumped, diverged;
    Access access;

    Warp(ResidentBlock &owner, uint32_t place) : block(owner), index(place) {}

    Path &path() { return paths.back(); }
    const Path &path() const { return paths.back(); }
    bool can_run() const { return !paths.empty() && path().wait == Path::running; }
    const Instruction &next() const { return block.launch.program.code[path().next]; }

    void step() {
        current = &next();
        path().next++;
        executing = path().lanes & test(current->guard);
        if (executing) current->execute(*this, *current);
    }

    // Reports a fault of the latest instruction, with its source line.
    [[noreturn]] __attribute__((format(printf, 3, 4))) void fail(uint32_t lane, const char *format,
                                                                 ...) const;
    [[noreturn]] void fail(const char *message) const {
        fail(__builtin_ctz(executing), "%s", message);
    }

    const uint32_t *words(const Operand &x) const {
        return (x.immediate ? *x.immediate : rows[x.row]).lanes;
    }
    Integer integer(const Operand &x) const {
        return {words(x), x.negated || x.inverted ? ~0u : 0, x.negated};
    }
    // The number in an instruction is the upper half of a double.
    Wide wide(const Operand &x) const {
        return {rows[x.row].lanes, x.immediate ? x.immediate->lanes : rows[x.row + 1].lanes};
    }
    Float real(const Operand &x, bool flush = false) const {
        uint32_t keep = x.absolute ? ~SIGN_BIT : ~0u;
        flush |= current->has(FLUSH_TO_ZERO);
        return {words(x), keep, flush ? keep & SIGN_BIT : keep, x.negated ? SIGN_BIT : 0};
    }
    Double real64(const Operand &x) const {
        return {wide(x), ~uint64_t{0} >> x.absolute, (uint64_t)x.negated << 63};
    }
    uint32_t test(Predicate p) const { return predicates[p.index] ^ (p.inverted ? ~0u : 0); }

    // These write the executing lanes, or all lanes of what is uniform.
    void set(Predicate p, uint32_t value) {
        uint32_t lanes = p.index >= FIRST_UNIFORM_PREDICATE ? ALL_LANES : executing;
        if (p.index != TRUE_PREDICATE)
            predicates[p.index] = (predicates[p.index] & ~lanes) | (value & lanes);
    }
    void write_row(const Operand &to, uint32_t offset, const Row &value) {
        if (to.row == ZERO_ROW) return;
        Row &row = rows[to.row + offset];
        const uint32_t lanes = to.row >= FIRST_UNIFORM_ROW ? ALL_LANES : executing;
        if (lanes == ALL_LANES) row = value;
        else
            EACH_LANE (lane) {
                uint32_t taken = -(lanes >> lane & 1);
                row.lanes[lane] = (value.lanes[lane] & taken) | (row.lanes[lane] & ~taken);
            }
    }
    template <typename Value> EMULATOR_INLINE void write(const Operand &to, const Value &value) {
        Row result;
        EACH_LANE (lane) result.lanes[lane] = (uint32_t) + value(lane);
        write_row(to, 0, result);
    }
    template <typename Value>
    EMULATOR_INLINE void write_wide(const Operand &to, const Value &value) {
        Row low, high;
        EACH_LANE (lane) {
            const auto both = (uint64_t) + value(lane);
            low.lanes[lane] = (uint32_t)both, high.lanes[lane] = both >> 32;
        }
        write_row(to, 0, low);
        write_row(to, 1, high);
    }

    // A comparison's outcome is combined with a predicate.
    uint32_t combined(uint32_t outcome) const {
        const uint32_t other = test(current->trailing[0]);
        return current->has(COMBINE_OR)    ? outcome | other
               : current->has(COMBINE_XOR) ? outcome ^ other
                                           : outcome & other;
    }
    void set_comparison(uint32_t outcome, uint32_t opposite) {
        const uint32_t first = combined(outcome), second = combined(opposite);
        set(current->leading[0], first);
        set(current->leading[1], second);
    }

    // Fills `access` from an address operand, and checks it. In memory.cpp.
    enum class Space { global, shared, stack, generic };
    void locate(Access::Kind kind, Space space, const Operand &address, uint32_t bytes,
                const uint8_t *values = nullptr);

    // For an instruction that all 32 lanes must execute together.
    void require_all_lanes() const {
        if (executing != ALL_LANES)
            fail(__builtin_ctz(executing), "missing lane: lane %d is not here",
                 __builtin_ctz(~executing));
    }
};

// Runs a whole launch, one block at a time.
void run(const Launch &launch);

} // namespace emulator::machine

#endif
