// The car in the valley with three pedals: left, none and right.
#include "sim/envs/classic/valley.h"

#define GOAL 0.5f

HL_FN void describe(const Options *options, HlSpec *spec) {
    (void)options;
    valley_describe(spec, 200);
    hl_add_choice(spec, 3);
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)rng;
    return hl_step(-1.0f, valley_drive(options, s, 0.001f * (float)(action->choice - 1), GOAL));
}

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    valley_draw(s, canvas, GOAL);
}
