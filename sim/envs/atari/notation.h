// Initialisers for writing Rules down, on the host.
#ifndef SIM_ENVS_ATARI_NOTATION_H
#define SIM_ENVS_ATARI_NOTATION_H

#include "sim/envs/atari/rules.h"

// clang-format off

// Readings.
#define BITS(address, mask) {address, mask, SPELL_BINARY, 0, 0}
#define BYTE(address) BITS(address, 0xff)
#define LOW(address) BITS(address, 0x0f)
#define HIGH(address) BITS(address, 0xf0)
#define DECIMAL(address) {address, 0xff, SPELL_DECIMAL, 0, 0}
#define MARKS(address, mask) {address, mask, SPELL_MARKS, 0, 0}
// A digit that is 10 while it is blank.
#define LOW_DIGIT(address) {address, 0x0f, SPELL_BINARY, 0x0a, 0}
#define HIGH_DIGIT(address) {address, 0xf0, SPELL_BINARY, 0xa0, 0}

// Checks. A reading has commas, so it cannot pass from one of these macros to another.
#define BETWEEN(reading, low, high) {reading, low, high}
#define IS(reading, value) {reading, value, value}
#define IS_NOT(reading, value) {reading, ((value) + 1) & 255, ((value) - 1) & 255}
#define AT_LEAST(reading, value) {reading, value, 255}

// A clause.
#define ALL(...) {{__VA_ARGS__}}

// Fields of Rules. A score's bytes go from the most significant, and its last digit is `unit`.
#define SCORE(...) .score = {__VA_ARGS__}
#define SCORE4(high, low, unit) SCORE({DECIMAL(high), 100 * (unit)}, {DECIMAL(low), unit})
#define SCORE6(high, middle, low, unit) \
    SCORE({DECIMAL(high), 10000 * (unit)}, {DECIMAL(middle), 100 * (unit)}, {DECIMAL(low), unit})
#define LEAD(ours, theirs) .score = {{ours, 1}, {theirs, -1}}
#define LIVES(first, reading, offset) \
    .first_lives = first, .lives = {{reading, 1}}, .lives_offset = offset
#define OVER(...) .over = {ALL(__VA_ARGS__)}
#define OVER_ANY(...) .over = {__VA_ARGS__}

// clang-format on

#endif
