// An environment whose step takes random numbers through C's operators and exact functions, at
// every width, and keeps each result in State. Two compilers agree on a checkpoint only if all are
// right.
#include "hotloop/env.h"

enum { RESULTS = 48 };

typedef struct {
    int32_t unused;
} Options;

typedef struct {
    uint64_t results[RESULTS];
} State;

void describe(const Options *o, HlSpec *spec) {
    (void)o;
    spec->observation_shape[0] = 1;
    spec->time_limit = 1000;
    hl_add_choice(spec, 2);
}

void reset(const Options *o, State *s, HlRng *rng) {
    (void)o, (void)rng;
    for (int i = 0; i < RESULTS; i++) s->results[i] = 0;
}

static uint64_t double_bits(double x) {
    const union {
        double number;
        uint64_t bits;
    } both = {x};
    return both.bits;
}

static int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }

static int32_t dispatch(uint32_t choice, int32_t a, int32_t b) {
    switch (choice % 9) {
    case 0: return a / 7;
    case 1: return a % 1000 * (b % 1000);
    case 2: return a & ~b;
    case 3: return larger(a, b) >> 3;
    case 4: return (a >> 1) - (b >> 1);
    case 5: return a < 0 ? 5 : b;
    case 6: return a ^ b >> 9;
    case 7: return (int8_t)a * (int16_t)b;
    default: return 1;
    }
}

HlStep step(const Options *o, State *s, const HlAction *action, HlRng *rng) {
    (void)o, (void)action;
    const uint32_t u = hl_rng_bits(rng);
    const uint32_t v = hl_rng_bits(rng) >> u % 29 | 2;
    const uint64_t w = (uint64_t)u << 32 | v, z = (uint64_t)v * v >> v % 40 | 2;
    const int32_t a = (int32_t)u, b = (int32_t)v, near = (int16_t)u - (int16_t)v;
    const float x = hl_rng_uniform(rng, -300.0f, 300.0f);
    const float y = hl_rng_uniform(rng, 0.01f, 9.0f);
    const double p = (double)a / 1024, q = (double)y * y;
    const uint64_t results[RESULTS] = {
        u / v + u % v,
        (uint64_t)(a / b) + (uint64_t)(a % b),
        w / z + w % z,
        (uint64_t)((int64_t)w / (int64_t)z) + (uint64_t)((int64_t)w % (int64_t)z),
        w * z,
        (uint64_t)((int64_t)a * b),
        w << u % 64 ^ w >> v % 64 ^ (uint64_t)((int64_t)w >> u % 61),
        u << v % 32 | u >> (32 - v % 32) % 32,
        u >> 24 | (u >> 8 & 0xff00) | (u << 8 & 0xff0000) | u << 24,
        (uint64_t)(near < 0 ? -near : near),
        (uint64_t)larger(larger(a, b), near),
        w < z ? w : z,
        (uint64_t)(((int64_t)w > (int64_t)z) + 2 * (a <= b) + 4 * (u >= v)),
        (uint64_t)((int8_t)u / ((int8_t)v | 1) + (uint8_t)u % ((uint8_t)v | 1)),
        (uint64_t)((int16_t)u / ((int16_t)v | 1) + (uint16_t)u % ((uint16_t)v | 1)),
        (uint64_t)larger((int8_t)u, (int8_t)v) +
            ((uint8_t)u < (uint8_t)v ? (uint8_t)u : (uint8_t)v),
        u & ((1u << v % 32) - 1),
        (uint64_t)dispatch(u, a, b),
        hl_float_bits(x / y),
        hl_float_bits(1.0f / y),
        hl_float_bits(sqrtf(y)),
        hl_float_bits(fmaf(x, y, x) * 0.5f),
        hl_float_bits(fmodf(x, y)),
        hl_float_bits(floorf(x) + 3 * ceilf(x) + 5 * truncf(x) + 7 * rintf(x) + 11 * roundf(x)),
        hl_float_bits(fminf(x, y) - fmaxf(x, -y)),
        hl_float_bits(copysignf(y, x) + fabsf(x)),
        hl_float_bits((float)(x < y) + (float)(x >= 2 * y && y > 1)),
        hl_float_bits(hl_clamp(x / 200, 0.0f, 1.0f)),
        hl_float_bits(hl_sin(x) + hl_cos(y) + hl_exp(y) + hl_log(y) + hl_tanh(y)),
        hl_float_bits((float)a + (float)u + (float)(int8_t)u + (float)(uint16_t)v),
        hl_float_bits((float)w + (float)(int64_t)z),
        hl_float_bits((float)p),
        (uint64_t)((int32_t)x + (int16_t)x + (uint8_t)y) + (uint32_t)y,
        (uint64_t)(int64_t)(x * 1e12f) + (uint64_t)(y * 1e12f),
        double_bits(p + q),
        double_bits(p / q),
        double_bits(sqrt(q)),
        double_bits(fma(p, q, q)),
        double_bits(fmod(p, q)),
        double_bits(floor(p) + 3 * ceil(p) + 5 * trunc(p) + 7 * rint(p) + 11 * round(p)),
        double_bits(fmin(p, q) - fmax(p, -q) + fabs(p)),
        double_bits((double)w + (double)(int64_t)z + (double)u),
        (uint64_t)(int64_t)(p * 1e9) + (uint64_t)(int32_t)p + (uint32_t)q,
        (uint64_t)((p < q) + 2 * (p * 1e-6 >= q))};
    for (int i = 0; i < RESULTS; i++) s->results[i] = 31 * s->results[i] + results[i];
    return hl_step(0.0f, false);
}

void observe(const Options *o, const State *s, float *observation) {
    (void)o;
    observation[0] = (float)(s->results[0] & 1);
}
