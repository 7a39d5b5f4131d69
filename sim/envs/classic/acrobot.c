// Two links that hang in a chain, with a motor only between them (Sutton, 1996).
// Both have mass, length and moment of inertia 1, and their centre of mass in the middle.
#include "sim/envs/classic/classic.h"

typedef struct {
    HlTable state;
} Options;

// The shoulder is 0 when hanging straight down; the elbow is measured from the first link.
typedef struct {
    float shoulder, elbow, shoulder_spin, elbow_spin;
} State;

HL_OPTIONS(STATE_OPTION(4, "first angle, second angle, and their angular velocities"))

HL_FN void describe(const Options *options, HlSpec *spec) {
    (void)options;
    spec->observation_shape[0] = 6;
    for (int32_t i = 0; i < 4; i++) hl_bound(spec, i, -1.0f, 1.0f);
    hl_bound(spec, 4, -4 * HL_PI, 4 * HL_PI);
    hl_bound(spec, 5, -9 * HL_PI, 9 * HL_PI);
    spec->time_limit = 500;
    hl_add_choice(spec, 3);
    set_image(spec, 300, 300, 15);
}

HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    s->shoulder = start_value(&options->state, 0, rng, -0.1f, 0.1f);
    s->elbow = start_value(&options->state, 1, rng, -0.1f, 0.1f);
    s->shoulder_spin = start_value(&options->state, 2, rng, -0.1f, 0.1f);
    s->elbow_spin = start_value(&options->state, 3, rng, -0.1f, 0.1f);
}

// The equations of motion in the form of Sutton and Barto's book.
HL_FN State rates(State s, float torque) {
    const float gravity = 9.8f;
    float sine, cosine;
    hl_sincos(s.elbow, &sine, &cosine);
    float inertia = 3.5f + cosine, coupling = 1.25f + 0.5f * cosine;
    float lower = 0.5f * gravity * hl_sin(s.shoulder + s.elbow);
    float upper = 1.5f * gravity * hl_sin(s.shoulder) + lower -
                  sine * s.elbow_spin * (0.5f * s.elbow_spin + s.shoulder_spin);
    float share = coupling / inertia;
    float elbow_turn =
        (torque + share * upper - 0.5f * s.shoulder_spin * s.shoulder_spin * sine - lower) /
        (1.25f - coupling * share);
    State result = {s.shoulder_spin, s.elbow_spin, -(coupling * elbow_turn + upper) / inertia,
                    elbow_turn};
    return result;
}

HL_FN State moved(State s, State rate, float seconds) {
    State result = {fmaf(rate.shoulder, seconds, s.shoulder), fmaf(rate.elbow, seconds, s.elbow),
                    fmaf(rate.shoulder_spin, seconds, s.shoulder_spin),
                    fmaf(rate.elbow_spin, seconds, s.elbow_spin)};
    return result;
}

// One step of the classical Runge-Kutta method.
HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)options, (void)rng;
    const float seconds = 0.2f, torque = (float)(action->choice - 1);
    State first = rates(*s, torque);
    State second = rates(moved(*s, first, seconds / 2), torque);
    State third = rates(moved(*s, second, seconds / 2), torque);
    State fourth = rates(moved(*s, third, seconds), torque);
    State sum = moved(moved(moved(first, second, 2.0f), third, 2.0f), fourth, 1.0f);
    State next = moved(*s, sum, seconds / 6);

    s->shoulder = wrap_angle(next.shoulder);
    s->elbow = wrap_angle(next.elbow);
    s->shoulder_spin = hl_clamp(next.shoulder_spin, -4 * HL_PI, 4 * HL_PI);
    s->elbow_spin = hl_clamp(next.elbow_spin, -9 * HL_PI, 9 * HL_PI);
    bool above = -hl_cos(s->shoulder) - hl_cos(s->shoulder + s->elbow) > 1.0f;
    return hl_step(above ? 0.0f : -1.0f, above);
}

HL_FN void observe(const Options *options, const State *s, float *observation) {
    (void)options;
    hl_sincos(s->shoulder, &observation[1], &observation[0]);
    hl_sincos(s->elbow, &observation[3], &observation[2]);
    observation[4] = s->shoulder_spin;
    observation[5] = s->elbow_spin;
}

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    const float link = 66.0f;
    float centre = 0.5f * (float)canvas->width;
    float x = centre + link * hl_sin(s->shoulder), y = centre + link * hl_cos(s->shoulder);
    hl_draw_clear(canvas, PAPER);
    hl_draw_line(canvas, 0.0f, centre - link, (float)canvas->width, centre - link, 1.0f, FAINT);
    hl_draw_line(canvas, centre, centre, x, y, 6.0f, TEAL);
    hl_draw_line(canvas, x, y, x + link * hl_sin(s->shoulder + s->elbow),
                 y + link * hl_cos(s->shoulder + s->elbow), 6.0f, EMBER);
    hl_draw_disc(canvas, centre, centre, 4.0f, INK);
    hl_draw_disc(canvas, x, y, 4.0f, INK);
}
