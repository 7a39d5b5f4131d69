// The car in the valley (Moore, 1990), which both mountain car environments drive.
#ifndef SIM_ENVS_CLASSIC_VALLEY_H
#define SIM_ENVS_CLASSIC_VALLEY_H

#include "sim/envs/classic/classic.h"

typedef struct {
    HlTable state;
    float goal_velocity;
} Options;

typedef struct {
    float x, velocity;
} State;

HL_OPTIONS(STATE_OPTION(2, "position, velocity"),
           HL_OPTION(Options, FLOAT, goal_velocity, "0", -1, 1,
                     "The least velocity that counts at the goal"))

#define LEFT_WALL (-1.2f)
#define RIGHT_WALL 0.6f

HL_FN void valley_describe(HlSpec *spec, int32_t time_limit) {
    spec->observation_shape[0] = 2;
    hl_bound(spec, 0, LEFT_WALL, RIGHT_WALL);
    hl_bound(spec, 1, -0.07f, 0.07f);
    spec->time_limit = time_limit;
    set_image(spec, 420, 260, 33);
}

HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    s->x = start_value(&options->state, 0, rng, -0.6f, -0.4f);
    s->velocity = start_value(&options->state, 1, rng, 0.0f, 0.0f);
}

// Returns whether the car has arrived.
HL_FN bool valley_drive(const Options *options, State *s, float thrust, float goal) {
    s->velocity = hl_clamp(s->velocity + (thrust - 0.0025f * hl_cos(3.0f * s->x)), -0.07f, 0.07f);
    s->x = hl_clamp(s->x + s->velocity, LEFT_WALL, RIGHT_WALL);
    if (s->x == LEFT_WALL && s->velocity < 0.0f) s->velocity = 0.0f;
    return s->x >= goal && s->velocity >= options->goal_velocity;
}

HL_FN void observe(const Options *options, const State *s, float *observation) {
    (void)options;
    observation[0] = s->x;
    observation[1] = s->velocity;
}

HL_FN float image_x(float x) { return 12.0f + 220.0f * (x - LEFT_WALL); }
HL_FN float image_y(float x) { return 148.0f - 99.0f * hl_sin(3.0f * x); }

HL_FN void valley_draw(const State *s, const HlCanvas *canvas, float goal) {
    const int32_t pieces = 60;
    hl_draw_clear(canvas, PAPER);
    for (int32_t i = 0; i < pieces; i++) {
        float width = (RIGHT_WALL - LEFT_WALL) / (float)pieces, x = LEFT_WALL + width * (float)i;
        hl_draw_line(canvas, image_x(x), image_y(x), image_x(x + width), image_y(x + width), 1.5f,
                     INK);
    }
    float flag_x = image_x(goal), flag_y = image_y(goal);
    hl_draw_box(canvas, flag_x, flag_y - 36, flag_x + 18, flag_y - 24, TEAL);
    hl_draw_line(canvas, flag_x, flag_y, flag_x, flag_y - 36, 1.0f, INK);

    // (along, up) is the unit vector along the road, in the image.
    float slope = -1.35f * hl_cos(3.0f * s->x), along = 1.0f / sqrtf(1.0f + slope * slope);
    float up = slope * along, x = image_x(s->x), y = image_y(s->x);
    hl_draw_line(canvas, x - 10 * along + 14 * up, y - 10 * up - 14 * along,
                 x + 10 * along + 14 * up, y + 10 * up - 14 * along, 6.0f, EMBER);
    for (int32_t side = -1; side <= 1; side += 2)
        hl_draw_disc(canvas, x + 9 * (float)side * along + 6 * up,
                     y + 9 * (float)side * up - 6 * along, 4.5f, INK);
}

#endif
