// A sound environment, and an option that plants each fault that check-env names.
#include "hotloop/env.h"

#define HL_ACTION_MASK

// clang-format off
enum { NONE, NOT_A_NUMBER, UNWRITTEN, ADDED_TO, OVERRUN, BEYOND, LARGE, LEFT_OVER, NEVER_SET, ENDLESS,
       UNLIMITED, STUCK, HALF_MASK, BAD_REWARD, COUNTER, SHARED, PAST_STATE, NO_PICTURE, ON_GPU,
       ROUNDING, CRASH, HANG, MIXED, NO_ACTION, UNDERRUN, POINTER, SCRATCH, LOOKUP };
// clang-format on

typedef struct {
    int32_t fault;
} Options;

typedef struct {
    float x;
    int32_t age;
    float drift;
    int32_t marks[1];
    const void *pointer;
} State;

HL_OPTIONS(
    HL_CHOICE(Options, fault, "sound",
              "sound|nan|unwritten|added_to|overrun|beyond|large|left_over|never_set|endless|"
              "unlimited|stuck|half_mask|bad_reward|counter|shared|past_state|no_picture|"
              "on_gpu|rounding|crash|hang|mixed|no_action|underrun|pointer|scratch|lookup",
              "What is wrong"))

static int32_t calls;
static float latest_start;
static volatile float scratch;

HL_FN void describe(const Options *o, HlSpec *spec) {
    spec->observation_shape[0] = 3;
    hl_bound(spec, 1, 0.0f, o->fault == BEYOND ? 5.0f : 1e9f);
    if (o->fault != NO_ACTION) hl_add_choice(spec, 3);
    if (o->fault == LOOKUP) latest_start = 1.0f;
    if (o->fault == MIXED) hl_add_value(spec, 0.0f, 1.0f);
    spec->time_limit = o->fault == ENDLESS || o->fault == UNLIMITED ? 0 : 20;
    if (o->fault != NO_PICTURE)
        spec->picture_width = spec->picture_height = spec->frames_per_second = 8;
}

HL_FN void reset(const Options *o, State *s, HlRng *rng) {
    s->x = hl_rng_unit(rng);
    if (o->fault == SHARED) latest_start = s->x;
    if (o->fault != LEFT_OVER) s->age = 0;
    if (o->fault != NEVER_SET) s->drift = 0.0f;
    s->marks[0] = 0;
    s->pointer = o->fault == POINTER ? &calls : 0;
    if (o->fault == SCRATCH) scratch = s->x;
}

HL_FN HlStep step(const Options *o, State *s, const HlAction *action, HlRng *rng) {
    s->x = 0.5f * s->x + 0.1f * (float)action->choice + s->drift + 0.1f * hl_rng_unit(rng);
    s->age++;
    if (o->fault == COUNTER) s->x += (float)(++calls % 7);
    if (o->fault == SHARED) s->x += latest_start;
    if (o->fault == ON_GPU && HL_GPU) s->x += 0.1f;
    if (o->fault == ROUNDING && HL_GPU) s->x += 1e-6f;
    if (o->fault == PAST_STATE) ((int32_t *)s)[sizeof *s / 4 + 1] = 5;
    if (o->fault == CRASH) s->marks[(int64_t)s->age << 44] = 1;
    while (o->fault == HANG && *(volatile int32_t *)&s->age) continue;
    return hl_step(o->fault == BAD_REWARD && s->age == 7 ? 1 / (s->x - s->x) : s->x,
                   o->fault != ENDLESS && s->age == 10);
}

HL_FN void observe(const Options *o, const State *s, float *observation) {
    // The NaN is in an episode's last observation alone.
    observation[0] = o->fault == NOT_A_NUMBER ? sqrtf((float)(9 - s->age)) : s->x;
    observation[1] = (float)(s->age % 100);
    if (o->fault == ADDED_TO) observation[2] += 1.0f;
    else if (o->fault != UNWRITTEN || s->age != 3) observation[2] = o->fault == LARGE ? 5e4f : 0.0f;
    if (o->fault == UNDERRUN) observation[-1] = 0.0f;
    if (o->fault == OVERRUN) observation[3] = 0.0f;
}

HL_FN void mask(const Options *o, const State *s, uint8_t *legal) {
    for (int32_t i = 0; i < (o->fault == HALF_MASK ? 2 : 3); i++)
        legal[i] = (s->age != 10 || o->fault == ENDLESS) && i != s->age % 3 &&
                   !(o->fault == STUCK && s->age == 6);
}

HL_FN void draw(const Options *o, const State *s, const HlCanvas *canvas) {
    hl_draw_clear(canvas, 0);
}
