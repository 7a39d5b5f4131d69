// The car in the valley with a throttle. Arriving earns 100, and fuel costs.
#include "sim/envs/classic/valley.h"

#define GOAL 0.45f

HL_FN void describe(const Options *options, HlSpec *spec) {
    (void)options;
    valley_describe(spec, 999);
    hl_add_value(spec, -1.0f, 1.0f);
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)rng;
    bool arrived = valley_drive(options, s, 0.0015f * hl_clamp(action->value, -1.0f, 1.0f), GOAL);
    return hl_step((arrived ? 100.0f : 0.0f) - 0.1f * action->value * action->value, arrived);
}

HL_FN void draw(const Options *options, const State *s, const HlCanvas *canvas) {
    (void)options;
    valley_draw(s, canvas, GOAL);
}
