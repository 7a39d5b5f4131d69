// A plain 6507 with 4 KB of ROM and 128 bytes of RAM. It decodes an opcode's bit fields, and counts
// a cycle for each access of the real chip, idle ones included.
#ifndef TESTS_REFERENCE_PROCESSOR_H
#define TESTS_REFERENCE_PROCESSOR_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const uint8_t *rom;
    uint8_t ram[128], a, x, y, s;
    uint16_t pc;
    bool n, v, d, i, z, c, jammed;
    bool astray;    // it touched a chip, or used a digit above 9
    uint8_t unsure; // flags that the documents leave open
    int cycles;
} PlainProcessor;

uint8_t plain_status(const PlainProcessor *p);
void plain_set_status(PlainProcessor *p, int s);
void plain_run(PlainProcessor *p); // one instruction

#endif
