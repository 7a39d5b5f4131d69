// How reward, lives and the end of a game follow from the console's 128 bytes of RAM.
// Lists end at their first entry whose address is 0, so rules of all zeros say nothing.
#ifndef SIM_ENVS_ATARI_RULES_H
#define SIM_ENVS_ATARI_RULES_H

#include "hotloop/core.h"

enum { RULES_TERMS = 6, RULES_LIVES_TERMS = 2, RULES_CHECKS = 3, RULES_ENDINGS = 4 };

// An address that stands for the first byte of `lives` as it was a frame ago.
enum { RULES_LIVES_BEFORE = 1 };

// How the bits under a mask spell a number.
enum {
    SPELL_BINARY,      // counted from the mask's lowest bit
    SPELL_DECIMAL,     // a digit in each half of the byte
    SPELL_GLYPH,       // the offset of a digit's image, at 8 bytes an image
    SPELL_EXACT_GLYPH, // as SPELL_GLYPH, but any other byte is 0
    SPELL_MARKS        // a bit for each
};

// A number from 0 to 255.
typedef struct {
    uint8_t address; // 0x80 to 0xff
    uint8_t mask, spelling;
    uint8_t symbol, meaning; // one exception to the spelling, such as a blank that means 0
} Reading;

typedef struct {
    Reading reading;
    int32_t weight;
} Term;

// low <= reading <= high. The range may run on through 255 to 0, to leave a number out.
typedef struct {
    Reading reading;
    uint8_t low, high;
} Check;

// Holds if it has checks and they all pass.
typedef struct {
    Check all[RULES_CHECKS];
} Clause;

// A frame's reward is the change in the score, but for these bits.
enum {
    PAY_NO_LOSSES = 1,
    PAY_AT_MOST_ONE = 2,
    PAY_NOTHING_AT_END = 4, // the score's bytes are reused once the game is over
    PAY_GAMES_FIRST = 8     // the score is RULES_GAME * games + points; a game hides its points
};
enum { RULES_GAME = 1024 };

// How the lives follow the number that the RAM shows.
enum {
    LIVES_SHOWN,    // they are that number, or stay as they are while `hidden` holds
    LIVES_OR_FIRST, // they are that number, or first_lives while `hidden` holds
    LIVES_LATE,     // they are that number, but the loss of one waits while `hidden` holds
    LIVES_COUNTED   // one is lost whenever the signed byte falls by one, and none is ever gained
};

typedef struct {
    Term score[RULES_TERMS]; // summed, with score_offset
    int32_t score_offset, first_score;
    int32_t wrap;    // added to a loss, where the score starts again from 0
    Clause unscored; // the score is 0 while this holds

    Term lives[RULES_LIVES_TERMS]; // summed, with lives_offset
    Clause hidden;
    uint8_t lives_offset, first_lives, first_lives_byte;
    uint8_t counting; // LIVES_
    uint8_t paying;   // PAY_

    Clause over[RULES_ENDINGS]; // any of them
    Clause started;             // if there is one, lives and `over` wait until it has held
} Rules;

typedef struct {
    int32_t score;
    int32_t lives;   // 0 once the game is over
    int32_t counted; // the lives, whether it is over or not
    bool over, started;
    uint8_t lives_byte, unused;
} Tally;

HL_FN int32_t rules_read(const Reading *reading, const Tally *tally, const uint8_t *ram) {
    int32_t byte =
        reading->address == RULES_LIVES_BEFORE ? tally->lives_byte : ram[reading->address & 0x7f];
    int32_t mask = reading->mask, bits = byte & mask, marks = 0;
    if (bits == reading->symbol) return reading->meaning;
    switch (reading->spelling) {
    case SPELL_DECIMAL: return 10 * (bits >> 4) + (bits & 15);
    case SPELL_GLYPH: return bits >> 3;
    case SPELL_EXACT_GLYPH: return bits % 8 == 0 && bits < 80 ? bits >> 3 : 0;
    case SPELL_MARKS:
        for (; bits; bits &= bits - 1) marks++;
        return marks;
    default: return bits ? bits / (mask & -mask) : 0;
    }
}

HL_FN int32_t rules_sum(const Term *terms, int32_t most, const Tally *tally, const uint8_t *ram) {
    int32_t sum = 0;
    for (int32_t i = 0; i < most && terms[i].reading.address; i++)
        sum += terms[i].weight * rules_read(&terms[i].reading, tally, ram);
    return sum;
}

HL_FN bool rules_hold(const Clause *clause, const Tally *tally, const uint8_t *ram) {
    int32_t i = 0;
    for (; i < RULES_CHECKS && clause->all[i].reading.address; i++) {
        const Check *check = &clause->all[i];
        int32_t above = rules_read(&check->reading, tally, ram) - check->low;
        if ((above & 255) > ((check->high - check->low) & 255)) return false;
    }
    return i > 0;
}

HL_FN void rules_start(const Rules *rules, Tally *tally) {
    tally->score = rules->first_score;
    tally->lives = tally->counted = rules->first_lives;
    tally->over = false;
    tally->started = rules->started.all[0].reading.address == 0;
    tally->lives_byte = rules->first_lives_byte;
    tally->unused = 0;
}

HL_FN void rules_count_lives(const Rules *rules, Tally *tally, const uint8_t *ram) {
    uint8_t byte = ram[rules->lives[0].reading.address & 0x7f];
    int32_t shown = rules->lives_offset + rules_sum(rules->lives, RULES_LIVES_TERMS, tally, ram);
    if (rules->counting == LIVES_COUNTED) {
        if ((int8_t)byte == (int8_t)tally->lives_byte - 1) tally->counted--;
    } else if (!rules_hold(&rules->hidden, tally, ram) ||
               (rules->counting == LIVES_LATE && shown != tally->counted - 1)) {
        tally->counted = shown;
    } else if (rules->counting == LIVES_OR_FIRST) {
        tally->counted = rules->first_lives;
    }
    if (rules->lives[0].reading.address) tally->lives_byte = byte;
}

HL_FN int32_t rules_pay(const Rules *rules, Tally *tally, const uint8_t *ram) {
    if (tally->over && (rules->paying & PAY_NOTHING_AT_END)) return 0;
    int32_t score = rules_hold(&rules->unscored, tally, ram)
                        ? 0
                        : rules->score_offset + rules_sum(rules->score, RULES_TERMS, tally, ram);
    int32_t reward = score - tally->score;
    tally->score = score;
    if (rules->paying & PAY_GAMES_FIRST) {
        int32_t games = (reward + (reward < 0 ? -RULES_GAME : RULES_GAME) / 2) / RULES_GAME;
        if (games) return games;
    }
    if (reward < 0) return rules->paying & PAY_NO_LOSSES ? 0 : reward + rules->wrap;
    return reward > 1 && (rules->paying & PAY_AT_MOST_ONE) ? 1 : reward;
}

// Call it after each frame. Returns the reward. `over` is recomputed every time, as a reset needs.
HL_FN int32_t rules_reward(const Rules *rules, Tally *tally, const uint8_t *ram) {
    tally->started = tally->started || rules_hold(&rules->started, tally, ram);
    if (tally->started) {
        tally->over = false;
        for (int32_t i = 0; i < RULES_ENDINGS && !tally->over; i++)
            tally->over = rules_hold(&rules->over[i], tally, ram);
        rules_count_lives(rules, tally, ram);
        tally->lives = tally->over ? 0 : tally->counted;
    }
    return rules_pay(rules, tally, ram);
}

#endif
