// A rod on a pivot, with a motor too weak to lift it directly. Angle 0 is upright.
#include "sim/envs/classic/classic.h"

typedef struct {
    HlTable state;
    float g;
} Options;

typedef struct {
    float angle, spin;
} State;

HL_OPTIONS(STATE_OPTION(2, "angle, angular velocity"),
           HL_OPTION(Options, FLOAT, g, "10", -1e6, 1e6, "The acceleration of gravity"))

#define MAX_TORQUE 2.0f

HL_FN void describe(const Options *options, HlSpec *spec) {
    (void)options;
    spec->observation_shape[0] = 3;
    for (int32_t i = 0; i < 2; i++) hl_bound(spec, i, -1.0f, 1.0f);
    hl_bound(spec, 2, -8.0f, 8.0f);
    spec->time_limit = 200;
    hl_add_value(spec, -MAX_TORQUE, MAX_TORQUE);
    set_image(spec, 280, 280, 25);
}

HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    s->angle = wrap_angle(start_value(&options->state, 0, rng, -HL_PI, HL_PI));
    s->spin = start_value(&options->state, 1, rng, -1.0f, 1.0f);
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)rng;
    const float seconds = 0.05f, torque = hl_clamp(action->value, -MAX_TORQUE, MAX_TORQUE);
    float cost = s->angle * s->angle + 0.1f * s->spin * s->spin + 0.001f * torque * torque;
    float turn = 1.5f * options->g * hl_sin(s->angle) + 3.0f * torque;
    s->spin = hl_clamp(fmaf(turn, seconds, s->spin), -8.0f, 8.0f);
    s->angle = wrap_angle(fmaf(s->spin, seconds, s->angle));
    return hl_step(-cost, false);
}

HL_FN void observe(const Options *options, const State *s, float *observation) {
    (void)options;
    hl_sincos(s->angle, &observation[1], &observation[0]);
    observation[2] = s->spin;
}

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    const float length = 105.0f;
    float centre = 0.5f * (float)canvas->width;
    hl_draw_clear(canvas, PAPER);
    hl_draw_disc(canvas, centre, centre - length, 14.0f, FAINT);
    hl_draw_line(canvas, centre, centre, centre - length * hl_sin(s->angle),
                 centre - length * hl_cos(s->angle), 9.0f, EMBER);
    hl_draw_disc(canvas, centre, centre, 5.0f, INK);
}
