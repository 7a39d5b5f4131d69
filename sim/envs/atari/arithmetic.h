// The 6507's registers, and what its instructions do to them.
#ifndef SIM_ENVS_ATARI_ARITHMETIC_H
#define SIM_ENVS_ATARI_ARITHMETIC_H

#include "sim/envs/atari/bits.h"
#include "sim/envs/atari/opcodes.h"

enum {
    FLAG_C = 0x01,
    FLAG_Z = 0x02,
    FLAG_I = 0x04,
    FLAG_D = 0x08,
    FLAG_ALWAYS = 0x30, // no interrupt is wired, so B is never pushed as 0
    FLAG_V = 0x40,
    FLAG_N = 0x80
};

// Registers are stored as 32-bit words for speed. Each holds 8 bits, and pc holds 16.
typedef struct {
    uint32_t a, x, y, s, p, pc;
    int32_t cycle; // since the start of the line on which the frame began
} Processor;

ATARI_FOLDED uint32_t processor_get(const Processor *cpu, uint32_t reg) {
    return (reg & 4 ? (reg == REG_Y   ? cpu->y
                       : reg == REG_S ? cpu->s
                                      : cpu->p)
                    : (reg & REG_A ? cpu->a : 0xff) & (reg & REG_X ? cpu->x : 0xff));
}

ATARI_FOLDED void processor_put(Processor *cpu, uint32_t reg, uint32_t value) {
    if (reg == REG_A || reg == REG_AX) cpu->a = value;
    if (reg == REG_X || reg == REG_AX) cpu->x = value;
    if (reg == REG_Y) cpu->y = value;
    if (reg == REG_S) cpu->s = value;
    if (reg == REG_P) cpu->p = value | FLAG_ALWAYS;
}

ATARI_FOLDED void processor_flag(Processor *cpu, uint32_t mask, uint32_t flags) {
    cpu->p = (cpu->p & ~mask) | (flags & mask);
}

// Increments, decrements and shifts. `page` is the high byte of the address before indexing.
ATARI_FOLDED uint32_t processor_change(Processor *cpu, uint32_t change, uint32_t value,
                                       uint32_t page) {
    if (change >= CHANGE_ASL) {
        uint32_t in = cpu->p & change & FLAG_C;
        bool right = change >= CHANGE_LSR;
        processor_flag(cpu, FLAG_C, right ? value : value >> 7);
        return (right ? value >> 1 | in << 7 : value << 1 | in) & 0xff;
    }
    if (change == CHANGE_HIGH) return value & (page + 1);
    return change ? (value + (change == CHANGE_INC ? 1 : 0xff)) & 0xff : value;
}

// ADC and SBC in decimal mode: the result, with C and V in the byte above. For valid digits the
// result and C are the chip's. The rest is ALE's, on which the games' states depend.
SIM_APART uint32_t processor_decimal(uint32_t a, uint32_t b, uint32_t carry, bool subtract) {
    int32_t left = (int32_t)(a - 6 * (a >> 4)), right = (int32_t)(b - 6 * (b >> 4));
    int32_t exact = subtract ? left - right - 1 + (int32_t)carry : left + right + (int32_t)carry;
    carry = subtract ? a + carry > b : exact > 99;
    if (exact < 0) exact += 100;
    uint32_t byte = (uint32_t)exact & 0xff;
    uint32_t digits = exact < 0 ? byte - 6 * (byte >> 4) : byte % 100 + 6 * (byte % 100 / 10);
    return digits | (carry | ((a ^ digits) & (b ^ digits) & 0x80) >> 1) << 8;
}

ATARI_FOLDED uint32_t processor_add(Processor *cpu, uint32_t combine, uint32_t left,
                                    uint32_t value) {
    bool compare = combine == COMBINE_COMPARE;
    uint32_t carry = compare ? 1 : cpu->p & FLAG_C;
    uint32_t right = combine == COMBINE_ADD ? value : value ^ 0xff, sum = left + right + carry;
    sum |= ((left ^ sum) & (right ^ sum) & 0x80) << 7;
    if (!compare && (cpu->p & FLAG_D))
        sum = processor_decimal(left, value, carry, combine == COMBINE_SUBTRACT);
    processor_flag(cpu, compare ? FLAG_C : FLAG_C | FLAG_V, sum >> 8);
    return sum & 0xff;
}

// ARR rotates right through the adder, which in decimal mode also adjusts each digit.
ATARI_FOLDED uint32_t processor_arr(Processor *cpu, uint32_t value) {
    uint32_t result = value >> 1 | (cpu->p & FLAG_C) << 7, carry = value >> 7;
    processor_flag(cpu, FLAG_N | FLAG_V | FLAG_Z,
                   (result & FLAG_N) | ((value ^ result) & FLAG_V) | (result ? 0 : FLAG_Z));
    if (cpu->p & FLAG_D) {
        if ((value & 15) >= 5) result = (result & 0xf0) | ((result + 6) & 15);
        carry = value >= 0x50;
        result += 0x60 * carry;
    }
    processor_flag(cpu, FLAG_C, carry);
    return result & 0xff;
}

// The undocumented instructions that are not two documented ones in a row.
ATARI_FOLDED uint32_t processor_odd(Processor *cpu, uint32_t opcode, uint32_t value) {
    uint32_t both = cpu->a & value, ax = cpu->a & cpu->x;
    switch (opcode) {
    case 0x4b: processor_flag(cpu, FLAG_C, both); return both >> 1; // ALR
    case 0x6b: return processor_arr(cpu, both);
    case 0x8b: return (cpu->a | 0xee) & cpu->x & value;               // ANE
    case 0x9b: return ax;                                             // TAS
    case 0xab: return (cpu->a | 0xee) & value;                        // LXA
    case 0xbb: return cpu->s &= value;                                // LAS
    case 0xcb: return processor_add(cpu, COMBINE_COMPARE, ax, value); // SBX
    default: processor_flag(cpu, FLAG_C, both >> 7); return both;     // ANC
    }
}

// The last stage of every instruction: the operand meets a register, and sets flags.
ATARI_FOLDED void processor_combine(Processor *cpu, uint32_t opcode, uint32_t controls,
                                    uint32_t value) {
    uint32_t combine = controls / OP_COMBINE & 15, to = controls / OP_TO & 7;
    if (combine <= COMBINE_XOR) {
        value = combine == COMBINE_OR    ? cpu->a | value
                : combine == COMBINE_AND ? cpu->a & value
                : combine == COMBINE_XOR ? cpu->a ^ value
                                         : value;
    } else if (combine <= COMBINE_COMPARE) {
        value = processor_add(cpu, combine, processor_get(cpu, to), value);
        if (combine == COMBINE_COMPARE) to = REG_NONE;
    } else if (combine == COMBINE_BIT) {
        processor_flag(cpu, FLAG_N | FLAG_V | FLAG_Z,
                       (value & ~(uint32_t)FLAG_Z) | (cpu->a & value ? 0 : FLAG_Z));
    } else if (combine == COMBINE_FLAG) {
        // Bits 7 and 6 choose C, I, V or D, and bit 5 sets it; but V can only be cleared.
        processor_flag(cpu, 0x08400401u >> 8 * (opcode >> 6) & 0xff,
                       opcode & 0x20 ? ~(uint32_t)FLAG_V : 0);
    } else {
        value = processor_odd(cpu, opcode, value);
    }
    if (controls & OP_SETS_NZ)
        processor_flag(cpu, FLAG_N | FLAG_Z, (value & FLAG_N) | (value ? 0 : FLAG_Z));
    processor_put(cpu, to, value);
}

// Bits 7 and 6 of a branch choose N, V, C or Z, and bit 5 is the value on which it is taken.
ATARI_FOLDED bool processor_branches(const Processor *cpu, uint32_t opcode) {
    return !(cpu->p & 0x02014080u >> 8 * (opcode >> 6) & 0xff) == !(opcode & 0x20);
}

#endif
