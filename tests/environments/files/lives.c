// An arcade game in miniature. A life lasts eight frames whatever is done, each frame pays 5, and
// the actions move a bright column.
#include <hotloop/env.h>

enum { SIDE = 40, FRAMES_PER_LIFE = 8 };

#define LIVES 3
#define HL_BYTE_OBSERVATION
#define HL_LIVES(state) (LIVES - (state)->frames / FRAMES_PER_LIFE)

typedef struct {
    bool dark;
} Options;

typedef struct {
    int32_t frames, column;
} State;

HL_OPTIONS(HL_OPTION(Options, BOOL, dark, "false", 0, 0, "Shows only black"))

void describe(const Options *options, HlSpec *spec) {
    spec->observation_shape[0] = spec->observation_shape[1] = SIDE;
    spec->observation_shape[2] = 3;
    hl_add_choice(spec, 3);
}

void reset(const Options *options, State *s, HlRng *rng) {
    s->frames = 0;
    s->column = hl_rng_below(rng, SIDE);
}

HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    s->frames++;
    s->column = (s->column + action->choice) % SIDE;
    return hl_step(5.0f, HL_LIVES(s) == 0);
}

void observe(const Options *options, const State *s, uint8_t *observation) {
    for (int32_t i = 0; i < SIDE * SIDE * 3; i++)
        observation[i] = options->dark ? 0 : i / 3 % SIDE == s->column ? 255 : (uint8_t)s->frames;
}
