// The 6507's interpreter: every instruction goes down one path, steered by its controls.
// As in ALE, an instruction's accesses all happen in its last cycle, and it makes no idle ones.
#ifndef SIM_ENVS_ATARI_PROCESSOR_H
#define SIM_ENVS_ATARI_PROCESSOR_H

#include "sim/envs/atari/console.h"

// As in ALE, a frame is suspended after this many instructions.
enum { FRAME_INSTRUCTIONS = 25000 };

// An opcode and the two bytes after it, where they are not all in one slice of plain ROM.
SIM_APART uint32_t processor_fetch_slowly(const Cartridge *cartridge, Console *console,
                                          uint32_t pc) {
    uint32_t bytes = 0, length = 1;
    SIM_ROLLED
    for (uint32_t i = 0; i < length; i++) {
        bytes |= bus_read_memory(cartridge, console, pc + i) << 8 * i;
        length = cartridge->controls[bytes & 0xff] >> 4 & 3;
    }
    return bytes;
}

// Addresses from which an instruction can be fetched with no more ado. Empty if `size` is 0.
typedef struct {
    uint32_t start, size;
    int32_t shift; // from an address to its place in the ROM
} Window;

// The part of pc's slice that is plain ROM, less room for an operand at the end.
SIM_APART Window processor_window(const Cartridge *cartridge, const Banks *banks, uint32_t pc) {
    uint32_t start = pc & 0x1c00, end = start + SLICE_BYTES;
    uint32_t plain_end = cartridge->plain_start + cartridge->plain_size;
    start = start > cartridge->plain_start ? start : cartridge->plain_start;
    end = (end < plain_end ? end : plain_end) - 2;
    Window window = {start | (pc & 0xe000), end > start ? end - start : 0,
                     (int32_t)(cartridge_at(cartridge, banks, pc) - cartridge->rom) - (int32_t)pc};
    return window;
}

// An opcode, then the bytes after it.
ATARI_FOLDED uint32_t processor_fetch(const Cartridge *cartridge, Console *console, Window *window,
                                      uint32_t pc) {
    if (ATARI_SELDOM(pc - window->start >= window->size)) {
        *window = processor_window(cartridge, &console->banks, pc);
        if (pc - window->start >= window->size) {
            window->size = 0;
            return processor_fetch_slowly(cartridge, console, pc);
        }
    }
    const uint8_t *at = &cartridge->rom[pc + (uint32_t)window->shift];
#if HL_GPU
    return (uint32_t)(at[0] | at[1] << 8 | at[2] << 16);
#else
    uint32_t bytes;
    __builtin_memcpy(&bytes, at, sizeof bytes);
    return bytes;
#endif
}

// A branch has just gone back 5 bytes, to `pc`. If it waits for the timer there, this is how many
// turns of `period` cycles are sure to branch again. The turn after them redoes all their work.
SIM_APART int32_t processor_idle_turns(const Cartridge *cartridge, const Console *console,
                                       uint32_t branch, uint32_t pc, int32_t cycle,
                                       int32_t period) {
    if (!cartridge_is_plain(cartridge, pc, 5) || pc % SLICE_BYTES > SLICE_BYTES - 5) return 0;
    const uint8_t *at = cartridge_at(cartridge, &console->banks, pc);
    uint32_t address = (uint32_t)(at[1] | at[2] << 8);
    bool loads = at[0] >= 0xac && at[0] <= 0xaf, tests = at[0] == 0x2c;
    if ((address & 0x1284) != 0x284 || console->riot.overdue || !(loads || tests)) return 0;

    const Riot *riot = &console->riot;
    int32_t read = cycle + 4, time = -1;
    bool flag = address & 1;
    if (branch == 0xd0 && loads && !flag) time = riot_time_above(riot, 0, read); // BNE
    if ((branch == 0x10 && (flag || riot_time_above(riot, 127, read) < 0)) ||    // BPL
        (branch == 0xf0 && loads && flag))                                       // BEQ
        time = riot_time_above(riot, -1, read);
    if (branch == 0x30 && !flag) time = riot_time_above(riot, 127, read); // BMI
    return time < 0 ? 0 : time / period + 1;
}

// Branches, jumps and returns. Gives the bytes to push, the first lowest.
ATARI_FOLDED uint32_t processor_flow(const Cartridge *cartridge, Console *console, Processor *cpu,
                                     uint32_t opcode, uint32_t flow, uint32_t target,
                                     int32_t *budget) {
    uint32_t next = cpu->pc;
    if (flow == FLOW_BRANCH) {
        if (!processor_branches(cpu, opcode)) return 0;
        cpu->pc = (next + (target ^ 0x80) - 0x80) & 0xffff;
        int32_t extra = (next ^ cpu->pc) >> 8 ? 2 : 1;
        cpu->cycle += extra;
        if (target == 0xfb && *budget > 2) {
            int32_t turns =
                processor_idle_turns(cartridge, console, opcode, cpu->pc, cpu->cycle, 6 + extra);
            if (turns > (*budget - 1) / 2) turns = (*budget - 1) / 2;
            cpu->cycle += turns * (6 + extra);
            *budget -= 2 * turns;
        }
        return 0;
    }
    if (flow == FLOW_JAM) {
        console->frame = FRAME_JAMMED;
        *budget = 0;
        return 0;
    }
    cpu->pc = (target + (flow == FLOW_RETURN)) & 0xffff;
    next += flow == FLOW_BREAK ? 1 : 0xffff;
    uint32_t pushed = (next >> 8 & 0xff) | (next & 0xff) << 8 | cpu->p << 16;
    if (flow == FLOW_BREAK) cpu->p |= FLAG_I;
    return pushed;
}

// Runs the instruction whose opcode has these `controls`. `operand` is the two bytes after it.
ATARI_FOLDED void processor_execute(const Cartridge *cartridge, Console *console, Beam *beam,
                                    Processor *cpu, uint32_t opcode, uint32_t controls,
                                    uint32_t operand, Window *window, int32_t *budget) {
    uint32_t length = controls >> 4 & 3, flow = controls / OP_FLOW & 7;
    cpu->pc = (cpu->pc + length) & 0xffff;
    cpu->cycle += (int32_t)(controls & 15);

    // `last` is the last byte that the bus carried.
    uint32_t span = length == 3 ? 0xffff : 0xff, base = operand & span;
    uint32_t last = length == 3 ? base >> 8 : base;
    uint32_t address = (base + (controls & OP_PLUS_X ? cpu->x : 0)) & span;
    if ((controls & OP_POINTER) || (flow >= FLOW_BREAK && flow <= FLOW_RESUME)) {
        uint32_t count = flow == FLOW_RESUME ? 3 : 2;
        if (flow == FLOW_BREAK) address = 0xfffe;
        if (flow >= FLOW_RETURN) {
            address = 0x100 | ((cpu->s + 1) & 0xff);
            cpu->s = (cpu->s + count) & 0xff;
        }
        if (address & 0x1000) window->size = 0;
        base = bus_read_bytes(cartridge, console, address, count, 0xff);
        if (flow == FLOW_RESUME) cpu->p = (base & 0xff) | FLAG_ALWAYS, base >>= 8;
        address = base, last = base >> 8, span = 0xffff;
    }
    if (controls & OP_PLUS_Y) address = (address + cpu->y) & span;
    if (!(controls & OP_WRITES) && (base ^ address) >> 8) cpu->cycle++;

    uint32_t writes = controls & OP_WRITES ? 1 : flow == FLOW_CALL ? 2 : flow == FLOW_BREAK ? 3 : 0;
    uint32_t value = address;
    if (flow) value = processor_flow(cartridge, console, cpu, opcode, flow, address, budget);
    if ((controls & OP_STACK) || writes > 1) {
        // A pull first reads where the stack pointer is, which matters if it goes on into the TIA.
        last = cpu->s == 0xff ? console->ram[RAM_BYTES - 1] : opcode;
        address = 0x100 | ((cpu->s + !writes) & 0xff);
        cpu->s = (cpu->s + !writes - writes) & 0xff;
    }
    if (!flow) {
        if (controls / OP_FROM & 7) value = processor_get(cpu, controls / OP_FROM & 7);
        if ((controls & OP_READS) && (controls & OP_MEMORY)) {
            if (bus_is_ram(address)) {
                value = console->ram[address % RAM_BYTES];
            } else if (span > 0xff && cartridge_is_plain(cartridge, address, 1)) {
                value = *cartridge_at(cartridge, &console->banks, address);
            } else {
                value = bus_read_chip(cartridge, console, beam, address, cpu->cycle, last);
                if (address & 0x1000) window->size = 0;
            }
        }
        value = processor_change(cpu, controls / OP_CHANGE & 7, value, base >> 8);
        processor_combine(cpu, opcode, controls, value);
    }

    SIM_ROLLED
    for (; writes; writes--, value >>= 8, address = 0x100 | ((address - 1) & 0xff)) {
        if (bus_is_ram(address)) {
            console->ram[address % RAM_BYTES] = (uint8_t)value;
        } else if (bus_only_waits(cartridge, address, cpu->cycle)) {
            cpu->cycle = console_next_line(cpu->cycle);
        } else {
            cpu->cycle =
                bus_write_chip(cartridge, console, beam, address, value & 0xff, cpu->cycle);
            if (console->frame != FRAME_OPEN) *budget = 0;
            if ((address & 0x1000) || cartridge->banking == BANKING_3F) window->size = 0;
        }
    }
}

// Runs until the frame ends, or for `budget` instructions.
SIM_APART void processor_run(const Cartridge *cartridge, Console *console, Beam *beam,
                             int32_t budget) {
    Processor cpu = console->processor;
    Window window = {0, 0, 0};
    while (budget-- > 0) {
        uint32_t bytes = processor_fetch(cartridge, console, &window, cpu.pc),
                 opcode = bytes & 0xff;
#define EXECUTE(code, controls)                                                                    \
    processor_execute(cartridge, console, beam, &cpu, code, controls, bytes >> 8, &window, &budget)
#define EXECUTE_CASE(code, operation, mode, cycles)                                                \
    case code:                                                                                     \
        EXECUTE(code, OPCODE_CONTROLS(operation, mode, cycles));                                   \
        break;
#if HL_GPU
        EXECUTE(opcode, cartridge->controls[opcode]);
#else
        // The commonest go first, since a CPU predicts a test better than a jump through a table.
        if ((opcode & 0x1f) == 0x10) EXECUTE(opcode, OPCODE_CONTROLS(BRANCH, IMM, 2));
        else if (opcode == 0x85) EXECUTE(0x85, OPCODE_CONTROLS(STA, ZP, 3));
        else switch (opcode) {
                OPCODES(EXECUTE_CASE)
            }
#endif
#undef EXECUTE_CASE
#undef EXECUTE
    }
    console->processor = cpu;
}

#endif
