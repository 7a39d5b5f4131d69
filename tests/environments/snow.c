// Random byte images of any shape, from an environment that takes no team. Of every three steps,
// one draws a new image, one leaves it as it is, and one changes only its last byte.
// The reward is a weighted sum of the actions, so that a return shows their last bits.
#include "hotloop/env.h"

#define HL_BYTE_OBSERVATION

typedef struct {
    int32_t height, width, channels, components, time_limit;
    bool pattern;
} Options;

typedef struct {
    uint32_t key;
    int32_t age;
} State;

HL_OPTIONS(HL_OPTION(Options, INT, height, "8", 1, 1000, "Of the image"),
           HL_OPTION(Options, INT, width, "8", 1, 10000, "Of the image"),
           HL_OPTION(Options, INT, channels, "3", 1, 16, "Of the image"),
           HL_OPTION(Options, INT, components, "3", 1, 64, "Of an action"),
           HL_OPTION(Options, INT, time_limit, "5", 1, 1000, "Steps of an episode"),
           HL_OPTION(Options, BOOL, pattern, "false", 0, 0,
                     "Shows xy, 3x + 5y and x xor y instead"))

HL_FN void describe(const Options *o, HlSpec *spec) {
    spec->observation_shape[0] = o->height;
    spec->observation_shape[1] = o->width;
    spec->observation_shape[2] = o->channels;
    spec->time_limit = o->time_limit;
    for (int32_t j = 0; j < o->components; j++) hl_add_value(spec, -1.0f, 1.0f);
    spec->picture_width = spec->picture_height = 16;
    spec->frames_per_second = 10;
}

HL_FN void reset(const Options *o, State *s, HlRng *rng) {
    (void)o;
    s->key = hl_rng_bits(rng);
    s->age = 0;
}

HL_FN HlStep step(const Options *o, State *s, const HlAction *action, HlRng *rng) {
    float reward = 0.0f;
    for (int32_t j = 0; j < o->components; j++) reward += action[j].value / (float)(j + 1);
    if (++s->age % 3 == 0) s->key = hl_rng_bits(rng);
    return hl_step(reward, false);
}

HL_FN void observe(const Options *o, const State *s, uint8_t *observation) {
    int32_t last = o->height * o->width * o->channels - 1;
    for (int32_t i = 0; i <= last; i++) {
        uint32_t mixed = (s->key + (uint32_t)i) * 0x9e3779b1u;
        observation[i] = (uint8_t)((mixed ^ mixed >> 16) * 0x85ebca6bu >> 24);
        int32_t x = i / 3 % o->width, y = i / 3 / o->width;
        if (o->pattern)
            observation[i] = (uint8_t)(i % 3 == 0 ? x * y : i % 3 == 1 ? 3 * x + 5 * y : x ^ y);
    }
    if (s->age % 3 == 2) observation[last] ^= 0x80;
}

HL_FN void draw(const Options *o, const State *s, const HlCanvas *canvas) {
    (void)o;
    hl_draw_clear(canvas, s->key >> 8);
}
