// An environment that asks much of a GPU thread's stack, in the way that one macro chooses:
//   RECURSION    reset shuffles `cards` cards by a function that calls itself once for each
//   MUTUAL       the same through two functions and a table of pointers
//   LOCAL_BYTES  step has a local array of that size
//   STATE_BYTES  State has an array of that size
// With none of them it shuffles in a loop. An agent scores by guessing whether a card is odd.
#include "hotloop/env.h"

#ifndef STATE_BYTES
#define STATE_BYTES 16
#endif

typedef struct {
    int32_t cards;
} Options;

typedef struct {
    uint8_t deck[STATE_BYTES];
    int32_t turn;
} State;

HL_OPTIONS(HL_OPTION(Options, INT, cards, "10", -1, 1e9, "Swaps in a shuffle; -1 for no end"))

void describe(const Options *o, HlSpec *spec) {
    (void)o;
    spec->observation_shape[0] = 1;
    spec->time_limit = 5;
    hl_add_choice(spec, 2);
}

static void swap(State *s, int32_t first, int32_t second) {
    uint8_t card = s->deck[first];
    s->deck[first] = s->deck[second];
    s->deck[second] = card;
}

#if defined(RECURSION)
// Each level keeps its draw until those below it are done, so no compiler makes a loop of it.
static void shuffle(State *s, int32_t left, HlRng *rng) {
    if (left == 0) return;
    int32_t other = hl_rng_below(rng, STATE_BYTES);
    shuffle(s, left - 1, rng);
    swap(s, left & 15, other);
}
#elif defined(MUTUAL)
static void shuffle(State *s, int32_t left, HlRng *rng);

static void shuffle_and_cut(State *s, int32_t left, HlRng *rng) {
    shuffle(s, left, rng);
    swap(s, 0, STATE_BYTES - 1);
}

static void (*const ways[])(State *, int32_t, HlRng *) = {shuffle, shuffle_and_cut};

static void shuffle(State *s, int32_t left, HlRng *rng) {
    if (left == 0) return;
    int32_t other = hl_rng_below(rng, STATE_BYTES);
    ways[other % 2](s, left - 1, rng);
    swap(s, left & 15, other);
}
#else
static void shuffle(State *s, int32_t left, HlRng *rng) {
    for (; left > 0; left--) swap(s, left & 15, hl_rng_below(rng, STATE_BYTES));
}
#endif

void reset(const Options *o, State *s, HlRng *rng) {
    for (int32_t i = 0; i < STATE_BYTES; i++) s->deck[i] = (uint8_t)i;
    s->turn = 0;
    shuffle(s, o->cards, rng);
}

HlStep step(const Options *o, State *s, const HlAction *action, HlRng *rng) {
    (void)o;
    float reward = action[0].choice == s->deck[s->turn] % 2 ? 1.0f : 0.0f;
    s->turn = hl_rng_below(rng, STATE_BYTES);
#ifdef LOCAL_BYTES
    uint8_t sums[LOCAL_BYTES] = {0};
    for (int32_t i = 1; i < LOCAL_BYTES; i++)
        sums[i] = (uint8_t)(sums[i - 1] + s->deck[i % STATE_BYTES]);
    s->turn = sums[hl_rng_below(rng, LOCAL_BYTES)] % STATE_BYTES;
#endif
    s->deck[s->turn]++;
    return hl_step(reward, false);
}

void observe(const Options *o, const State *s, float *observation) {
    (void)o;
    observation[0] = (float)(s->deck[s->turn] % 2);
}
