// A pole hinged on a cart that is pushed left or right (Barto, Sutton and Anderson, 1983).
#include "sim/envs/classic/classic.h"

typedef struct {
    HlTable state;
    bool sutton_barto_reward;
} Options;

typedef struct {
    float x, velocity, angle, spin;
} State;

HL_OPTIONS(STATE_OPTION(4, "position, velocity, angle, angular velocity"),
           HL_OPTION(Options, BOOL, sutton_barto_reward, "false", 0, 0,
                     "Rewards -1 for falling and 0 otherwise, in place of 1 a step"))

#define TRACK_LIMIT 2.4f
#define ANGLE_LIMIT (HL_PI / 15)

HL_FN void describe(const Options *options, HlSpec *spec) {
    (void)options;
    spec->observation_shape[0] = 4;
    hl_bound(spec, 0, -4.8f, 4.8f);
    hl_bound(spec, 2, -24 * HL_PI / 180, 24 * HL_PI / 180);
    spec->time_limit = 500;
    hl_add_choice(spec, 2);
    set_image(spec, 480, 240, 50);
}

HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    s->x = start_value(&options->state, 0, rng, -0.05f, 0.05f);
    s->velocity = start_value(&options->state, 1, rng, -0.05f, 0.05f);
    s->angle = start_value(&options->state, 2, rng, -0.05f, 0.05f);
    s->spin = start_value(&options->state, 3, rng, -0.05f, 0.05f);
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)rng;
    const float gravity = 9.8f, pole_mass = 0.1f, per_mass = 1 / 1.1f, half_pole = 0.5f;
    const float seconds = 0.02f, force = action->choice == 1 ? 10.0f : -10.0f;
    float sine, cosine;
    hl_sincos(s->angle, &sine, &cosine);
    float push = (force + pole_mass * half_pole * s->spin * s->spin * sine) * per_mass;
    float turn = (gravity * sine - cosine * push) /
                 (half_pole * (4.0f / 3 - pole_mass * per_mass * cosine * cosine));
    s->x += seconds * s->velocity;
    s->velocity += seconds * (push - pole_mass * half_pole * per_mass * turn * cosine);
    s->angle += seconds * s->spin;
    s->spin += seconds * turn;

    bool fell = fabsf(s->x) > TRACK_LIMIT || fabsf(s->angle) > ANGLE_LIMIT;
    return hl_step(!options->sutton_barto_reward ? 1.0f : fell ? -1.0f : 0.0f, fell);
}

HL_FN void observe(const Options *options, const State *s, float *observation) {
    (void)options;
    observation[0] = s->x;
    observation[1] = s->velocity;
    observation[2] = s->angle;
    observation[3] = s->spin;
}

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    const float metre = 88.0f, rail = 180.0f;
    float centre = 0.5f * (float)canvas->width, x = centre + metre * s->x;
    hl_draw_clear(canvas, PAPER);
    hl_draw_line(canvas, centre - metre * TRACK_LIMIT, rail, centre + metre * TRACK_LIMIT, rail,
                 1.5f, FAINT);
    hl_draw_box(canvas, x - 24, rail - 14, x + 24, rail + 10, INK);
    hl_draw_line(canvas, x, rail - 12, x + metre * hl_sin(s->angle),
                 rail - 12 - metre * hl_cos(s->angle), 4.5f, EMBER);
    hl_draw_disc(canvas, x, rail - 12, 3.0f, PAPER);
}
