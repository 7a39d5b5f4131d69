// A sound environment with faults that play alone does not show. An option plants those that the
// checked program meets as it runs, and a macro those that are in the text. The test finds each
// fault's line by the comment on it.
#include <assert.h>

#include "hotloop/env.h"

#define HL_STATISTICS "level"
#define NOISE(stream) hl_rng_uniform((stream), 0.0f, 0.1f)

// clang-format off
enum { NONE, WRONG_MEMBER, COPIED_MEMBER, NEXT_ACTION, INNER_ARRAY, LAST_ARRAY, TABLE_END, STATISTIC,
       REMAINDER, SIGNED_SUM, UNSET_ARRAY, ASSERTION, IN_DRAW, CARRIED, BIT_FIELD };
// clang-format on

typedef struct Settings Options;
struct Settings {
    int32_t fault, spare;
    bool continuous;
    HlTable demand;
    float leak;
};

typedef struct {
    float value; // as an action has
} Valve;

typedef struct {
    HlRng rng;
} Noise;

typedef struct {
    int32_t notes[2]; // reset leaves them, and that does no harm
    int32_t age;
    unsigned open : 1;
    union {
        float level;
        int32_t level_bits;
    };
    float recent[3], spilt;
    struct {
        float sum;
    } log;
    Valve valve;
    int8_t marks[2]; // padding follows
} Tank;
typedef Tank State;

HL_OPTIONS(HL_CHOICE(Options, fault, "sound",
                     "sound|member|copied|action|inner|last|table|statistic|remainder|sum|array|"
                     "assertion|draw|carried|bit",
                     "What is wrong"),
           HL_OPTION(Options, BOOL, continuous, "false", 0, 1, "The kind of action"),
           HL_OPTION(Options, TABLE, demand, "[0.1, 0.2, 0.3]", 1, 100, "For each step"))

HL_FN void describe(const Options *o, HlSpec *spec) {
    spec->observation_shape[0] = 2;
    spec->time_limit = 8;
    spec->picture_width = spec->picture_height = spec->frames_per_second = 4;
    if (o->continuous) hl_add_value(spec, 0.0f, 1.0f);
    else hl_add_choice(spec, 2);
}

HL_FN void reset(const Options *o, State *s, HlRng *rng) {
    s->age = 0;
    if (o->fault != BIT_FIELD) s->open = 1;
    // Each of these draws in a fixed order.
    float first = NOISE(rng), second = hl_rng_uniform(rng, 0.0f, NOISE(rng));
    if (NOISE(rng) > first && NOISE(rng) > second) first = NOISE(rng);
    s->level = NOISE(rng) > first ? NOISE(rng) : second;
    Noise own = {hl_rng(1, 0, 0, 0)}, other = {hl_rng(2, 0, 0, 0)};
    s->valve.value = NOISE(rng) - NOISE(&own.rng) + NOISE(&other.rng);
#ifdef IN_TEXT
    s->level = NOISE(rng) - hl_rng_normal(rng); // operands
#endif
#ifdef IN_CALL
    s->level = fmaxf(NOISE(rng), 2.0f * NOISE(rng)); // arguments
#endif
    s->recent[0] = s->recent[1] = s->recent[2] = s->log.sum = 0.0f;
    s->marks[0] = s->marks[1] = 0;
    if (o->fault != CARRIED) s->spilt = 0.0f;
}

HL_FN float opening(const Valve *action) { return action->value; }

HL_FN float inflow(const Options *o, const HlAction *action) {
    HlAction copy = action[o->fault == NEXT_ACTION];                                 // action
    if (o->fault == COPIED_MEMBER) return copy.value;                                // copied
    if (o->continuous == (o->fault == WRONG_MEMBER)) return (float)action[0].choice; // choice
    return action->value;                                                            // value
}

HL_FN HlStep step(const Options *o, State *s, const HlAction *action, HlRng *rng) {
    float weights[2];
    for (int32_t i = 0; i < (o->fault == UNSET_ARRAY ? 1 : 2); i++) weights[i] = 0.5f;
#ifdef IN_TEXT
    s->level -= o->leak; // leak
#endif
#ifdef UNSET_LOCAL
    float bonus;
    if (s->age < 3) bonus = 2.0f;
    s->level += bonus * s->valve.value;
#endif
    s->notes[s->age % 2] = s->age + 1;
    s->level += weights[s->age % 2] * inflow(o, action) + opening(&s->valve) + NOISE(rng);
    s->level -= o->demand.values[s->age % (o->demand.count + (o->fault == TABLE_END))]; // table
    s->recent[s->age % (o->fault == INNER_ARRAY ? 4 : 3)] = s->level;                   // inner
    s->marks[s->age % (o->fault == LAST_ARRAY ? 3 : 2)] = 1;                            // last
    if (o->fault == REMAINDER) s->notes[0] = 9 % (s->age - 5);                          // remainder
    if (o->fault == SIGNED_SUM) s->notes[0] = s->age + INT32_MAX;                       // sum
    assert(o->fault != ASSERTION || s->age < 4);                                        // assertion
    s->spilt += s->open ? 0.01f : 0.02f;
    s->open = 1;
    s->log.sum += s->level;
    s->age++;
    return hl_step(s->level, false);
}

HL_FN void observe(const Options *o, const State *s, float *observation) {
    observation[0] = s->log.sum;
    observation[1] = s->spilt;
}

HL_FN void statistics(const Options *o, const State *s, float *values) {
    values[o->fault == STATISTIC] = s->level; // statistic
}

HL_FN void draw(const Options *o, const State *s, const HlCanvas *canvas) {
    hl_canvas_paint(canvas, 0, o->fault == IN_DRAW ? 4 : 3, 0xffffff); // draw
}
