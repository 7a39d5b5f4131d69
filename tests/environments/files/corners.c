// Games whose true scores are known, and on which a careless trainer goes wrong.
//
// lottery  A quarter of the episodes win 100 in their third step. The rest lose 1 in each of
//          `length` steps.
// steady   Every step pays `reward`.
// gamble   The first action pays 1. The second pays 60 or nothing, at even odds.
// order    The action lies between 20 and 80, and is the reward.
#include "hotloop/env.h"

#define HL_STATISTICS "won", "huge", "minute"

enum { LOTTERY, STEADY, GAMBLE, ORDER };
enum { NO_CRASH, BAD_ADDRESS, DIVISION };

typedef struct {
    int32_t game, length, crash, zero;
    float reward;
} Options;

typedef struct {
    int32_t age, wins;
} State;

HL_OPTIONS(HL_CHOICE(Options, game, "lottery", "lottery|steady|gamble|order", "The rules"),
           HL_OPTION(Options, INT, length, "20", 0, 2e9, "Of an episode; 0 for no end"),
           HL_OPTION(Options, FLOAT, reward, "1", -1e9, 1e9, "Of each steady step"),
           HL_CHOICE(Options, crash, "none", "none|address|division", "In the third step"),
           HL_OPTION(Options, INT, zero, "0", 0, 0, "What the division is by"))

HL_FN void describe(const Options *o, HlSpec *spec) {
    spec->observation_shape[0] = 1;
    if (o->game == ORDER) hl_add_value(spec, 20.0f, 80.0f);
    else hl_add_choice(spec, 2);
    spec->time_limit = o->length;
}

HL_FN void reset(const Options *o, State *s, HlRng *rng) {
    s->age = 0;
    s->wins = o->game == LOTTERY && hl_rng_below(rng, 4) == 0;
}

HL_FN HlStep step(const Options *o, State *s, const HlAction *action, HlRng *rng) {
    s->age++;
    if (s->age == 3 && o->crash == BAD_ADDRESS) ((volatile int32_t *)s)[s->age * (1LL << 44)] = 1;
    if (s->age == 3 && o->crash == DIVISION) s->age = 7 / o->zero;
    if (o->game == STEADY) return hl_step(o->reward, false);
    if (o->game == ORDER) return hl_step(action->value, true);
    if (o->game == GAMBLE)
        return hl_step(action->choice ? 60.0f * (float)hl_rng_below(rng, 2) : 1.0f, true);
    if (s->wins) return hl_step(s->age == 3 ? 100.0f : 0.0f, s->age == 3);
    return hl_step(-1.0f, false);
}

HL_FN void observe(const Options *o, const State *s, float *observation) { observation[0] = 1.0f; }

HL_FN void statistics(const Options *o, const State *s, float *values) {
    values[0] = (float)s->wins;
    values[1] = 7.654321e17f;
    values[2] = -1.234567e-19f;
}
