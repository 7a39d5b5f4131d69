// MT19937 (Matsumoto and Nishimura, 1998), procgen's random generator. Its words 0 to 623 come from
// the seed, the later ones from
//   word[k] = word[k - 227] ^ twist(top bit of word[k - 624] | other bits of word[k - 623]),
// and output n is word[624 + n], tempered.
#ifndef SIM_ENVS_HEIST_TWISTER_H
#define SIM_ENVS_HEIST_TWISTER_H

#include "hotloop/core.h"

enum { TWISTER_WORDS = 624, TWISTER_LAG = 227 };

#define TWISTER_TOP_BIT 0x80000000u

typedef struct {
    uint32_t *words; // [TWISTER_WORDS], a ring
    int32_t at, draws;
} Twister;

// Word k, for k from 1 to 623, from the one before it.
HL_FN uint32_t twister_seed_word(uint32_t before, int32_t k) {
    return 1812433253u * (before ^ before >> 30) + (uint32_t)k;
}

HL_FN uint32_t twister_twist(uint32_t word) { return word >> 1 ^ (word & 1 ? 0x9908b0dfu : 0); }

HL_FN uint32_t twister_temper(uint32_t word) {
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680u;
    word ^= word << 15 & 0xefc60000u;
    return word ^ word >> 18;
}

HL_FN Twister twister_start(uint32_t *words, uint32_t seed) {
    words[0] = seed;
    for (int32_t k = 1; k < TWISTER_WORDS; k++) words[k] = seed = twister_seed_word(seed, k);
    Twister twister = {words, 0, 0};
    return twister;
}

// Twists one word at a time, as a level needs far fewer than all.
HL_FN uint32_t twister_next(Twister *twister) {
    uint32_t *words = twister->words;
    int32_t at = twister->at, next = at + 1 < TWISTER_WORDS ? at + 1 : 0;
    int32_t lagged = at - TWISTER_LAG + (at < TWISTER_LAG ? TWISTER_WORDS : 0);
    uint32_t joined = (words[at] & TWISTER_TOP_BIT) | (words[next] & ~TWISTER_TOP_BIT);
    uint32_t word = words[at] = words[lagged] ^ twister_twist(joined);
    twister->at = next;
    twister->draws++;
    return twister_temper(word);
}

HL_FN int32_t twister_below(Twister *twister, int32_t limit) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a maze always has a cell to pick
    return (int32_t)(twister_next(twister) % (uint32_t)limit);
}

HL_FN float twister_unit(Twister *twister) { return (float)twister_next(twister) * 0x1p-32f; }

// Output n, for n below 3,400, with no memory and so slowly. The recurrence is linear over bits:
// a word is the XOR, over every way down to a seeded word, of that word carried back up. A way
// is a leading 1, then two bits for each step down: 0 for 227 words, 1 for 623 and 2 for 624.
HL_FN uint32_t twister_output(uint32_t seed, int32_t n) {
    uint32_t sum = 0, way = 1;
    for (int32_t k = TWISTER_WORDS + n;; way++) {
        for (; k >= TWISTER_WORDS; k -= TWISTER_LAG) way <<= 2;
        uint32_t word = seed;
        for (int32_t i = 1; i <= k; i++) word = twister_seed_word(word, i);
        for (uint32_t up = way; up > 1; up >>= 2)
            if (up & 3) word = twister_twist(word & (up & 2 ? TWISTER_TOP_BIT : ~TWISTER_TOP_BIT));
        sum ^= word;
        for (; way & 2; way >>= 2) k += TWISTER_WORDS;
        if (way == 1) return twister_temper(sum);
        k -= way & 1 ? 1 : TWISTER_WORDS - 1 - TWISTER_LAG;
    }
}

#endif
