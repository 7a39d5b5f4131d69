// An environment for hotloop: walk to a target in as few steps as possible. Edit it into your own.
//
// The same file runs on CPUs and GPUs, so allocate nothing, keep all that changes in State, and
// take all randomness from the HlRng, with one draw in a statement.
#include "hotloop/env.h"
#line 1 "pay.h"
#ifndef HL_ONCE_e585851
#define HL_ONCE_e585851
#line 2 "pay.h"

enum { STEP_COST, ARRIVAL };

#endif
#line 7 "chase.c"

// Constant, and shared by all instances.
typedef struct {
    float speed;
    int32_t time_limit;
    HlTable pay;
} Options;

// A row for each: type, field, default, least, most, help. Set them as in env_kwargs.speed=0.2.
HL_OPTIONS(HL_OPTION(Options, TABLE, pay, "pay.npy", 2, 2, "A step's cost, and the prize"),
           HL_OPTION(Options, FLOAT, speed, "0.1", 0.001, 1, "How far a step goes"),
           HL_OPTION(Options, INT, time_limit, "100", 1, 1e6, "Steps before an episode is cut"))

// One instance. Plain data, with no pointers.
typedef struct {
    float x, y, target_x, target_y; // from -1 to 1
} State;

enum { LEFT, RIGHT, UP, DOWN, MOVES };

HL_FN float distance(const State *s) {
    float dx = s->target_x - s->x, dy = s->target_y - s->y;
    return sqrtf(dx * dx + dy * dy);
}

// What the agent sees and does. For continuous actions, call hl_add_value(spec, low, high) instead.
HL_FN void describe(const Options *options, HlSpec *spec) {
    spec->observation_shape[0] = 4;
    hl_add_choice(spec, MOVES);
    spec->time_limit = options->time_limit;
    spec->picture_width = spec->picture_height = 200;
    spec->frames_per_second = 15;
}

// Starts an episode. Set every field.
HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    s->x = hl_rng_uniform(rng, -1.0f, 1.0f);
    s->y = hl_rng_uniform(rng, -1.0f, 1.0f);
    s->target_x = hl_rng_uniform(rng, -1.0f, 1.0f);
    s->target_y = hl_rng_uniform(rng, -1.0f, 1.0f);
}

// Gives the reward, and whether the episode is over. hotloop resets, and keeps the time limit.
HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    int32_t move = action[0].choice; // or action[0].value
    float before = distance(s);
    s->x = hl_clamp(s->x + options->speed * (float)((move == RIGHT) - (move == LEFT)), -1.0f, 1.0f);
    s->y = hl_clamp(s->y + options->speed * (float)((move == DOWN) - (move == UP)), -1.0f, 1.0f);
    bool arrived = distance(s) < options->speed;
    const float *pay = options->pay.values;
    return hl_step(before - distance(s) - pay[STEP_COST] + (arrived ? pay[ARRIVAL] : 0), arrived);
}

// Fill every number. Networks learn best from numbers of about -1 to 1.
HL_FN void observe(const Options *options, const State *s, float *observation) {
    observation[0] = s->x;
    observation[1] = s->y;
    observation[2] = s->target_x - s->x;
    observation[3] = s->target_y - s->y;
}

// Optional: numbers taken as each episode ends. The logs have their means, as env/arrived and so
// on.
#define HL_STATISTICS "arrived", "distance"

HL_FN void statistics(const Options *options, const State *s, float *values) {
    values[0] = distance(s) < options->speed ? 1.0f : 0.0f;
    values[1] = distance(s);
}

// Optional: a frame for `hotloop play`, in pixels from the top left.
HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    hl_draw_clear(canvas, 0xf5f1e8);
    hl_draw_disc(canvas, 100 + 90 * s->target_x, 100 + 90 * s->target_y, 9, 0xe2582b);
    hl_draw_disc(canvas, 100 + 90 * s->x, 100 + 90 * s->y, 6, 0x22303c);
}
