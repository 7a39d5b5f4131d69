// Plain C as people write it: standard and local headers, no HL_FN, no image, and names that
// hotloop, CUDA or C++ also have. Each step pays the next number of a table, and odd instances end
// early.
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hotloop/env.h"
#include "parts/grid.h"
#include "parts/vectors.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define IN 3
#define POINT(a)                                                                                   \
    (float3) { a, 0, 0 }
#define ORIGIN                                                                                     \
    (float3) { 0, 0, 0 }
#define TWICE(x)                                                                                   \
    {                                                                                              \
        x;                                                                                         \
        x;                                                                                         \
    }
#define HL_MAX_OBSERVATION (IN + 1)
#define HL_STATISTICS "age", "odd_only", "third"

typedef struct {
    HlTable pay;
} Options;

typedef struct {
    Grid grid;
    float3 place;
    int age;
    _Bool class;
} State;

HL_OPTIONS(HL_OPTION(Options, TABLE, pay, "[1, 1, 1, 1]", 4, 1000, "Rewards, in the last column"))

_Static_assert(offsetof(State, grid) == 0, "the grid comes first");

static const float EnvBatch[] = {0.5f, (float)M_PI, -INFINITY, NAN};

static int draw(HlRng *rng) { return hl_rng_below(rng, H); }

_Static_assert(sizeof sqrt(2.0f) == sizeof(double), "as in C");

void describe(const Options *options, HlSpec *spec) {
    spec->observation_shape[0] = IN;
    spec->time_limit = 4;
    hl_add_choice(spec, Kernel);
}

static void reset(const Options *options, State *restrict this, HlRng *rng) {
    memset(this, 0, sizeof *this);
    this->class = hl_rng_index(rng) % 2;
    this->place = (float3){.x = hl_rng_unit(rng), .y = EnvBatch[1]};
}

static inline HlStep step(const Options *options, State *s, const HlAction *action, HlRng *rng) {
    const HlTable *pay = &options->pay;
    assert(action->choice < Kernel);
    float3 new = {EnvBatch[action->choice], s->place.x, MIN(FLT_MAX, INFINITY) / FLT_MAX};
    s->place = new;
    s->grid = s->age ? s->grid : (struct Grid){{{0}}, LIGHT};
    s->place.z += norm(POINT(s->age * 0.0)) + norm(ORIGIN);
    TWICE(memmove(s->grid.cells[2] + 1, s->grid.cells[2], draw(rng)))
    s->grid.cells[s->age % H][0] = (uint8_t)min(abs(-s->age), UINT8_MAX);
    s->age++;
    return hl_step(pay->values[(s->age * pay->columns - 1) % pay->count], s->class && s->age == 2);
}

void observe(const Options *options, const State *s, float *observation) {
    observation[0] = isnan(s->place.z) ? NAN : norm(s->place);
    observation[1] = floorf(s->place.y);
    observation[2] = (float)s->grid.cells[1][0];
}

void statistics(const Options *options, const State *s, float *values) {
    values[0] = (float)s->age;
    if (s->class) values[1] = -2.25f;
    values[2] = 1.0f / 3;
}
