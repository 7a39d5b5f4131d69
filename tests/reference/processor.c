#include "tests/reference/processor.h"

static uint8_t *cell(PlainProcessor *p, int address) {
    p->astray |= !(address & 0x80) || (address & 0x200);
    return &p->ram[address & 0x7f];
}

static uint8_t load(PlainProcessor *p, int address) {
    p->cycles++;
    return address & 0x1000 ? p->rom[address & 0xfff] : *cell(p, address);
}

static void store(PlainProcessor *p, int address, int value) {
    p->cycles++;
    if (!(address & 0x1000)) *cell(p, address) = (uint8_t)value;
}

static uint8_t next(PlainProcessor *p) { return load(p, p->pc++); }
static void push(PlainProcessor *p, int value) { store(p, 0x100 + p->s--, value); }
static uint8_t pull(PlainProcessor *p) { return load(p, 0x100 + ++p->s); }

static int word_at(PlainProcessor *p, int address) {
    return load(p, address) | load(p, (address & 0xff00) | ((address + 1) & 0xff)) << 8;
}

uint8_t plain_status(const PlainProcessor *p) {
    return (uint8_t)(p->n << 7 | p->v << 6 | 0x30 | p->d << 3 | p->i << 2 | p->z << 1 | p->c);
}

void plain_set_status(PlainProcessor *p, int s) {
    p->n = s & 0x80, p->v = s & 0x40, p->d = s & 8, p->i = s & 4, p->z = s & 2, p->c = s & 1;
}

static uint8_t result(PlainProcessor *p, int value) {
    p->n = value & 0x80, p->z = !(value & 0xff);
    return (uint8_t)value;
}

static uint8_t compare(PlainProcessor *p, int left, int right) {
    p->c = left >= right;
    return result(p, left - right);
}

static int signed_byte(int byte) { return byte < 128 ? byte : byte - 256; }

static void add(PlainProcessor *p, int m, int sign) {
    int carry = sign > 0 ? p->c : p->c - 1, sum = p->a + sign * m + carry;
    if (p->d) {
        p->astray |= (p->a & 15) > 9 || p->a > 0x9f || (m & 15) > 9 || m > 0x9f;
        p->unsure = 0xc2; // N, V and Z
        int low = (p->a & 15) + sign * (m & 15) + carry;
        int high = (p->a >> 4) + sign * (m >> 4) + (low > 9) - (low < 0);
        p->c = sign > 0 ? high > 9 : high >= 0;
        p->a = (uint8_t)((high + 10) % 10 * 16 + (low + 10) % 10);
        return;
    }
    int exact = signed_byte(p->a) + sign * signed_byte(m) + carry;
    p->v = exact < -128 || exact > 127;
    p->c = sign > 0 ? sum > 255 : sum >= 0;
    p->a = result(p, sum);
}

static void accumulate(PlainProcessor *p, int row, int m) {
    if (row == 0) p->a = result(p, p->a | m);
    if (row == 1) p->a = result(p, p->a & m);
    if (row == 2) p->a = result(p, p->a ^ m);
    if (row == 3 || row == 7) add(p, m, row == 3 ? 1 : -1);
    if (row == 5) p->a = result(p, m);
    if (row == 6) compare(p, p->a, m);
}

static uint8_t modify(PlainProcessor *p, int row, int m) {
    if (row >= 6) return result(p, row == 6 ? m - 1 : m + 1);
    int in = row % 2 && p->c;
    p->c = row < 2 ? m >= 128 : m % 2;
    return result(p, row < 2 ? 2 * m + in : m / 2 + 128 * in);
}

static void branch(PlainProcessor *p, int row) {
    int offset = signed_byte(next(p)), from = p->pc;
    if ((bool[]){p->n, p->v, p->c, p->z}[row / 2] != row % 2) return;
    p->pc = (uint16_t)(from + offset);
    p->cycles += from >> 8 == p->pc >> 8 ? 1 : 2;
}

static void run_implied(PlainProcessor *p, int opcode) {
    p->cycles++;
    switch (opcode) {
    case 0x00:
        p->pc++, push(p, p->pc >> 8), push(p, p->pc), push(p, plain_status(p));
        p->i = true, p->pc = (uint16_t)word_at(p, 0xfffe);
        break;
    case 0x40:
        p->cycles++, plain_set_status(p, pull(p)), p->pc = pull(p), p->pc |= pull(p) << 8;
        break;
    case 0x60: p->cycles += 2, p->pc = pull(p), p->pc |= pull(p) << 8, p->pc++; break;
    case 0x08: push(p, plain_status(p)); break;
    case 0x48: push(p, p->a); break;
    case 0x28: p->cycles++, plain_set_status(p, pull(p)); break;
    case 0x68: p->cycles++, p->a = result(p, pull(p)); break;
    case 0x18: p->c = false; break;
    case 0x38: p->c = true; break;
    case 0x58: p->i = false; break;
    case 0x78: p->i = true; break;
    case 0xb8: p->v = false; break;
    case 0xd8: p->d = false; break;
    case 0xf8: p->d = true; break;
    case 0x88: p->y = result(p, p->y - 1); break;
    case 0xc8: p->y = result(p, p->y + 1); break;
    case 0xca: p->x = result(p, p->x - 1); break;
    case 0xe8: p->x = result(p, p->x + 1); break;
    case 0x8a: p->a = result(p, p->x); break;
    case 0x98: p->a = result(p, p->y); break;
    case 0xa8: p->y = result(p, p->a); break;
    case 0xaa: p->x = result(p, p->a); break;
    case 0xba: p->x = result(p, p->s); break;
    case 0x9a: p->s = p->x; break;
    default:
        if (opcode < 0x80 && !(opcode & 0x10)) p->a = modify(p, opcode >> 5, p->a);
    }
}

// The undocumented immediates of column 0x0b.
static void run_odd(PlainProcessor *p, int row, int m) {
    int both = p->a & m;
    if (row < 2) p->a = result(p, both), p->c = p->n;
    if (row == 2 || row == 3) p->a = modify(p, row, both);
    if (row == 3) p->c = p->a & 0x40, p->v = p->c != (p->a >> 5 & 1);
    if (row == 3 && p->d) {
        if ((both & 15) + (both & 1) > 5) p->a = (uint8_t)((p->a & 0xf0) | ((p->a + 6) & 15));
        if ((p->c = (both & 0xf0) + (both & 0x10) > 0x50)) p->a += 0x60;
    }
    if (row == 4) p->a = result(p, (p->a | 0xee) & p->x & m);
    if (row == 5) p->a = p->x = result(p, (p->a | 0xee) & m);
    if (row == 6) p->x = compare(p, p->a & p->x, m);
    if (row == 7) add(p, m, -1);
}

// An opcode is rrrmmmgg: a row, an addressing mode and a group.
void plain_run(PlainProcessor *p) {
    int opcode = next(p), row = opcode >> 5, mode = opcode >> 2 & 7, group = opcode & 3;
    bool even = group % 2 == 0;
    if (group == 2 && (mode == 4 || (mode == 0 && row < 4))) {
        p->jammed = true;
    } else if (group == 0 && mode == 4) {
        branch(p, row);
    } else if (opcode == 0x20 || opcode == 0x4c || opcode == 0x6c) {
        int low = next(p), back = p->pc, target = low | next(p) << 8;
        if (opcode == 0x20) p->cycles++, push(p, back >> 8), push(p, back);
        p->pc = (uint16_t)(opcode == 0x6c ? word_at(p, target) : target);
    } else if (even && (mode == 2 || mode == 6 || (mode == 0 && row < 4))) {
        run_implied(p, opcode);
    } else if (group == 3 && mode == 2) {
        run_odd(p, row, next(p));
    } else {
        bool immediate = mode == (even ? 0 : 2), stores = row == 4 && !immediate;
        bool modifies = group >= 2 && row != 4 && row != 5 && !immediate;
        int index = mode == 4 || mode == 6 || (group >= 2 && row / 2 == 2) ? p->y : p->x;
        int base = immediate ? p->pc++ : next(p);
        if (mode == 3 || mode >= 6) base |= next(p) << 8;
        if (mode == 0 && !even) p->cycles++, base = word_at(p, (base + p->x) & 0xff);
        if (mode == 4) base = word_at(p, base);
        int address = mode < 4 ? base : (base + index) & (mode == 5 ? 0xff : 0xffff);
        p->cycles += mode >= 4 && (mode == 5 || stores || modifies || address >> 8 != base >> 8);

        if (stores) {
            int value = (int[]){p->y, p->a, p->x, p->a & p->x}[group];
            if (opcode == 0x9b) p->s = (uint8_t)value;
            store(p, address,
                  group != 1 && mode >= 4 && mode != 5 ? value & (base / 256 + 1) : value);
            return;
        }
        int m = load(p, address);
        if (modifies) p->cycles++, store(p, address, m = modify(p, row, m));
        if (opcode == 0xbb) m = p->s &= m;
        if (!even) accumulate(p, row, m);
        if (row == 5 && group >= 2) p->x = result(p, m);
        if (row == 5 && group == 0) p->y = result(p, m);
        if (group == 0 && mode < 4 && row >= 6) compare(p, row == 6 ? p->y : p->x, m);
        if (group == 0 && mode < 4 && row == 1)
            p->n = m & 0x80, p->v = m & 0x40, p->z = !(p->a & m);
    }
}
