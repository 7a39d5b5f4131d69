// A heavy environment in miniature: byte images, a team that builds and draws the level, and a
// step in two phases. An agent walks along a strip to a lamp, and is paid for the light it stands
// in.
#include "hotloop/env.h"

enum { WIDTH = 16, HEIGHT = 4, CELLS = WIDTH * HEIGHT };

#define HL_BYTE_OBSERVATION
#define HL_TEAM_LANES 48
#define HL_TEAM_SCRATCH (WIDTH * 4)
#define HL_PHASES 2
#define HL_TEAM_PHASES 2

typedef struct {
    int32_t time_limit;
} Options;

typedef struct {
    int32_t agent, lamp;
    uint8_t light[WIDTH];
} State;

HL_OPTIONS(HL_OPTION(Options, INT, time_limit, "20", 1, 1000, "Steps of an episode"))

HL_FN void describe(const Options *options, HlSpec *spec) {
    spec->observation_shape[0] = HEIGHT;
    spec->observation_shape[1] = WIDTH;
    spec->observation_shape[2] = 3;
    spec->time_limit = options->time_limit;
    hl_add_choice(spec, 2);
    spec->picture_width = WIDTH;
    spec->picture_height = HEIGHT;
    spec->frames_per_second = 10;
}

// The light passes through scratch memory in mirror image, so that lanes read each other's work.
HL_FN void reset(const Options *options, State *s, HlRng *rng, HlTeam team) {
    (void)options;
    int32_t *mirrored = (int32_t *)team.scratch;
    int32_t lamp = hl_rng_below(rng, 2) * (WIDTH - 1), agent = 4 + hl_rng_below(rng, WIDTH - 8);
    HL_EACH (team, x, WIDTH) mirrored[WIDTH - 1 - x] = 255 - 16 * (x < lamp ? lamp - x : x - lamp);
    hl_sync(team);
    HL_EACH (team, x, WIDTH) s->light[x] = (uint8_t)mirrored[WIDTH - 1 - x];
    if (team.lane != 0) return;
    s->lamp = lamp;
    s->agent = agent;
}

HL_FN void step(const Options *options, State *s, const HlAction *action, HlRng *rng, int32_t phase,
                HlStep *result, HlTeam team) {
    (void)options, (void)rng;
    if (phase == 0) {
        s->agent += action->choice ? s->agent < WIDTH - 1 : -(s->agent > 0);
        result->terminated = s->agent == s->lamp;
        return;
    }
    int32_t *lit = (int32_t *)team.scratch;
    HL_EACH (team, x, WIDTH) lit[x] = x == s->agent ? s->light[x] : 0;
    hl_sync(team);
    if (team.lane != 0) return;
    int32_t sum = 0;
    for (int32_t x = 0; x < WIDTH; x++) sum += lit[x];
    result->reward = (float)(sum - 255) / 255;
}

HL_FN void paint(const State *s, const HlCanvas *canvas) {
    HL_EACH (canvas->team, i, CELLS)
        hl_canvas_paint(canvas, i % WIDTH, i / WIDTH, s->light[i % WIDTH]);
    hl_sync(canvas->team);
    hl_draw_box(canvas, (float)s->agent, 1.0f, (float)s->agent + 1.0f, 3.0f, 0xff8000);
}

HL_FN void observe(const Options *options, const State *s, uint8_t *observation, HlTeam team) {
    (void)options;
    HlCanvas canvas = {observation, WIDTH, HEIGHT, team};
    paint(s, &canvas);
}

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    paint(s, canvas);
}
