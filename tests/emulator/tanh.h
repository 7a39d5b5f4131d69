// PTX's tanh.approx, the same for source and for machine code, so that their results are equal.
#ifndef TESTS_EMULATOR_TANH_H
#define TESTS_EMULATOR_TANH_H

#include "hotloop/maths.h"

// Rounded to 12 bits, which uses up half of the error that PTX allows.
HL_FN float tanh_approx(float x) {
    float rounded = hl_bits_float((hl_float_bits(hl_tanh(x)) + 0x800) & 0xfffff000);
    return isnan(x) ? x : rounded;
}

#endif
