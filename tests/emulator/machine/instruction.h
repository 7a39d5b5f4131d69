// One sm_90 instruction, decoded from the disassembler's text.
#ifndef TESTS_EMULATOR_MACHINE_INSTRUCTION_H
#define TESTS_EMULATOR_MACHINE_INSTRUCTION_H

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tests/emulator/threads/block.h"

namespace emulator::machine {

constexpr uint32_t INSTRUCTION_BYTES = 16;

#define EACH_LANE(lane) for (uint32_t lane = 0; lane < WARP_LANES; lane++)
// The lanes whose bits are set.
#define EACH_LANE_OF(lane, mask)                                                                   \
    for (uint32_t lane##s_left = (mask), lane;                                                     \
         lane##s_left && (lane = __builtin_ctz(lane##s_left), true);                               \
         lane##s_left &= lane##s_left - 1)

// One register of a warp.
struct alignas(64) Row {
    uint32_t lanes[WARP_LANES];
};

// R0 to R254 come first. RZ is four rows, so that a vector can be read from it. A uniform register
// is a row with the same number in every lane.
constexpr uint16_t ZERO_ROW = 255, FIRST_UNIFORM_ROW = 259, ROWS = FIRST_UNIFORM_ROW + 64;
// P0 to P6, PT, and then UP0 to UP6.
constexpr uint8_t TRUE_PREDICATE = 7, FIRST_UNIFORM_PREDICATE = 8, PREDICATES = 15;

struct Predicate {
    uint8_t index = TRUE_PREDICATE;
    bool inverted = false;
};

enum class Special : uint8_t {
    zero,
    thread_x,
    thread_y,
    thread_z,
    block_x,
    block_y,
    block_z,
    lane,
    lanes_below,
    shared_window,
    timer
};

// A register, a number or an address. An address is `row + uniform_row + number`.
struct Operand {
    const Row *immediate = nullptr; // `number` in every lane; null for a register
    int64_t number = 0;             // also a branch's target, or the index of a convergence barrier
    uint16_t row = ZERO_ROW, uniform_row = ZERO_ROW;
    bool negated = false, inverted = false, absolute = false;
    uint8_t shift = 0; // bits to the byte or half that is named
    uint8_t bank = 0;  // of constant memory
    Special special = Special::zero;
};

// The modifiers that change what a handler does.
enum Modifier : uint32_t {
    CARRY_IN = 1 << 0, // .X, and .EX of a comparison
    UNSIGNED = 1 << 1, // .U8, .U16, .U32 and .U64
    HIGH = 1 << 2,
    LEFT = 1 << 3,
    WRAP = 1 << 4,
    SIGN_EXTENDED = 1 << 5,
    FLUSH_TO_ZERO = 1 << 6,
    SATURATE = 1 << 7,
    ROUND_UPWARD = 1 << 8,
    ROUND_DOWNWARD = 1 << 9,
    ROUND_TO_ZERO = 1 << 10,
    COMBINE_OR = 1 << 11,
    COMBINE_XOR = 1 << 12,
    // A comparison is true for the outcomes that it names.
    IF_LESS = 1 << 13,
    IF_EQUAL = 1 << 14,
    IF_GREATER = 1 << 15,
    IF_NAN = 1 << 16,
    DOUBLE = 1 << 17,
    RELU = 1 << 18
};

// The part of a multiprocessor that an instruction occupies.
enum class Unit : uint8_t {
    alu,
    fp32,
    multiply,      // of integers, and of pairs of bf16
    wide_multiply, // with a product of 64 bits
    special,       // transcendental functions and conversions
    fp64,
    tensor,
    half_tensor, // a product of half the depth
    load_store,
    uniform,
    control
};

class Warp;
struct Instruction;
using Handler = void (*)(Warp &, const Instruction &);

struct Opcode {
    const char *name;      // with any modifiers that choose its handler: "IMAD.WIDE"
    const char *modifiers; // the others that it may have, between spaces
    Unit unit;
    Handler execute;
};

extern const std::initializer_list<Opcode> control_opcodes, float_opcodes, integer_opcodes,
    memory_opcodes, tensor_opcodes;

// What the compiler tells the scheduler. An instruction whose latency varies sets a scoreboard.
constexpr int SCOREBOARDS = 6;
struct Schedule {
    uint8_t stall;            // cycles before the warp's next instruction
    uint8_t writing, reading; // the scoreboards that it sets, or SCOREBOARDS and above for none
    uint8_t awaited;          // a bit for each scoreboard
};

struct Instruction {
    Handler execute;
    Predicate guard;
    uint32_t modifiers = 0;
    uint8_t bytes = 4; // of its integer type, or of each lane's access to memory
    Unit unit = Unit::alu;
    Schedule schedule = {};
    // Predicates are set apart from the other operands: those before the last of these, which are
    // mostly results, and those after it. Any that the text leaves out is PT.
    Predicate leading[5], trailing[2];
    uint8_t operand_count = 0;
    Operand operands[5];
    std::string text;

    bool has(uint32_t modifier) const { return modifiers & modifier; }
};

// What the instructions of one kernel refer to.
struct Symbols {
    std::map<std::string, uint32_t, std::less<>> labels; // to byte offsets
    std::map<uint32_t, Row> immediates;
};

// `encoding` is the instruction's 16 bytes. One that is not known fails when it is executed.
Instruction decode(const std::string &text, const uint8_t *encoding, Symbols &symbols);
bool is_known(const Instruction &instruction);

} // namespace emulator::machine

#endif
