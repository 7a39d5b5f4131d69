// A test of memory. The first observation shows one of several signs, and the rest show nothing.
// The last action must name the sign, so an agent without memory scores one in `signs`.
//
//   hotloop train samples/recall.c policy=MlpLstmPolicy n_envs=32 n_steps=32 batch_size=256
//   learning_rate=3e-3
#include <hotloop/env.h>

typedef struct {
    int32_t signs, delay;
} Options;

typedef struct {
    int32_t sign, age;
} State;

HL_OPTIONS(HL_OPTION(Options, INT, signs, "4", 2, 100, "How many there are to tell apart"),
           HL_OPTION(Options, INT, delay, "6", 1, 10000, "Steps between the sign and the answer"))

HL_FN void describe(const Options *options, HlSpec *spec) {
    spec->observation_shape[0] = options->signs + 1;
    hl_add_choice(spec, options->signs);
}

HL_FN void reset(const Options *options, State *s, HlRng *rng) {
    s->sign = hl_rng_below(rng, options->signs);
    s->age = 0;
}

HL_FN HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    (void)rng;
    bool answers = s->age++ == options->delay;
    return hl_step(answers && action->choice == s->sign ? 1.0f : 0.0f, answers);
}

// The last number asks for the answer.
HL_FN void observe(const Options *options, const State *s, float *observation) {
    for (int32_t i = 0; i < options->signs; i++)
        observation[i] = s->age == 0 && i == s->sign ? 1.0f : 0.0f;
    observation[options->signs] = s->age == options->delay ? 1.0f : 0.0f;
}
