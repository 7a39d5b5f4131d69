// A light environment that its options bend into whatever a test needs.
//
// Each step shows random numbers between -1 and 1. Component j of the best action follows number
// j, and the reward is the share of components that are right.
#include "hotloop/env.h"

#define HL_ACTION_MASK

typedef struct {
    int32_t actions, components, choices, inputs, rows, length, odd_length;
    int32_t bad_observation_at, bad_reward_at, no_choice_at;
    bool counter, masked;
    float offset, stake;
} Options;

typedef struct {
    uint32_t key;
    int32_t age, lifetime, length;
} State;

HL_OPTIONS(HL_CHOICE(Options, actions, "discrete",
                     "discrete|multi_discrete|multi_binary|continuous", "The kind of action"),
           HL_OPTION(Options, INT, components, "1", 1, 64, "Of an action, unless it is discrete"),
           HL_OPTION(Options, INT, choices, "3", 2, 1000, "Of the first; each next has one more"),
           HL_OPTION(Options, INT, inputs, "5", 1, 1000, "Numbers in an observation"),
           HL_OPTION(Options, INT, rows, "null", 1, 1000, "Makes them an image; divides inputs"),
           HL_OPTION(Options, INT, length, "8", 0, 1e9, "Steps until termination; 0 for never"),
           HL_OPTION(Options, INT, odd_length, "null", 1, 1e9, "The same, in odd instances"),
           HL_OPTION(Options, BOOL, counter, "false", 0, 0,
                     "The first number counts the episode's steps, and every reward is 1"),
           HL_OPTION(Options, BOOL, masked, "false", 0, 0,
                     "One choice of each component is illegal at times, and taking it is NaN"),
           HL_OPTION(Options, FLOAT, offset, "0", -1e9, 1e9, "Is added to each random number"),
           HL_OPTION(Options, FLOAT, stake, "0", 0, 1e9,
                     "If positive, rewards are stretched to lie between minus this and this"),
           HL_OPTION(Options, INT, bad_observation_at, "null", 1, 1e9,
                     "A step that shows infinity"),
           HL_OPTION(Options, INT, bad_reward_at, "null", 1, 1e9, "A step that pays NaN"),
           HL_OPTION(Options, INT, no_choice_at, "null", 1, 1e9, "A step where nothing is legal"))

HL_FN int32_t component_count(const Options *o) {
    return o->actions == HL_DISCRETE ? 1 : o->components;
}
HL_FN int32_t choice_count(const Options *o, int32_t j) {
    return o->actions == HL_MULTI_BINARY ? 2 : o->choices + j;
}

HL_FN void describe(const Options *o, HlSpec *spec) {
    spec->observation_shape[0] = o->rows ? o->rows : o->inputs;
    if (o->rows) spec->observation_shape[1] = o->inputs / o->rows;
    for (int32_t j = 0; j < component_count(o); j++) {
        if (o->actions == HL_CONTINUOUS) hl_add_value(spec, -1.0f, 1.0f);
        else if (o->actions == HL_MULTI_BINARY) hl_add_button(spec);
        else hl_add_choice(spec, choice_count(o, j));
    }
    spec->picture_width = spec->picture_height = 16;
    spec->frames_per_second = 10;
}

HL_FN float shown(const State *s, int32_t i) {
    uint32_t mixed = (s->key + (uint32_t)i) * 0x9e3779b1u;
    mixed = (mixed ^ mixed >> 16) * 0x85ebca6bu;
    return (float)(int32_t)(mixed >> 9) / 4194304 - 1.0f;
}

// Half of the time there is none.
HL_FN int32_t illegal_choice(const Options *o, const State *s, int32_t j) {
    return o->masked ? (int32_t)((1.0f + shown(s, -1 - j)) * (float)choice_count(o, j)) : -1;
}

HL_FN void reset(const Options *o, State *s, HlRng *rng) {
    s->key = hl_rng_bits(rng);
    s->age = 0;
    s->length = o->odd_length && hl_rng_index(rng) % 2 ? o->odd_length : o->length;
}

HL_FN HlStep step(const Options *o, State *s, const HlAction *action, HlRng *rng) {
    float right = 0.0f, not_a_number = hl_bits_float(0x7fc00000u);
    for (int32_t j = 0; j < component_count(o); j++) {
        float cue = shown(s, j % o->inputs);
        if (o->actions == HL_CONTINUOUS)
            right +=
                fabsf(action[j].value) > 1.0f ? not_a_number : 1.0f - fabsf(action[j].value - cue);
        else if (action[j].choice == illegal_choice(o, s, j)) right = not_a_number;
        else right += (float)(action[j].choice == (cue < 0.0f ? 0 : choice_count(o, j) - 1));
    }
    s->key = hl_rng_bits(rng);
    s->age++;
    float reward = o->counter ? 1.0f : right / (float)component_count(o);
    if (o->stake > 0.0f) reward = o->stake * (2.0f * reward - 1.0f);
    return hl_step(++s->lifetime == o->bad_reward_at ? not_a_number : reward, s->age == s->length);
}

HL_FN void observe(const Options *o, const State *s, float *observation) {
    for (int32_t i = 0; i < o->inputs; i++) observation[i] = shown(s, i) + o->offset;
    if (o->counter) observation[0] = (float)s->age;
    if (s->lifetime > 0 && s->lifetime == o->bad_observation_at)
        observation[o->inputs - 1] = hl_bits_float(0x7f800000u);
}

HL_FN void mask(const Options *o, const State *s, uint8_t *legal) {
    bool stuck = s->lifetime > 0 && s->lifetime == o->no_choice_at;
    for (int32_t j = 0; o->actions != HL_CONTINUOUS && j < component_count(o); j++)
        for (int32_t i = 0; i < choice_count(o, j); i++)
            *legal++ = !stuck && i != illegal_choice(o, s, j);
}

HL_FN void draw(const Options *o, const State *s, const HlCanvas *canvas) {
    (void)o;
    hl_draw_clear(canvas, s->key >> 8);
}
