// Elementary functions that give the same bits on every CPU and GPU.
//
// They use only operations that IEEE 754 defines exactly (+, *, /, sqrtf, fmaf) and have no
// branches, so loops over them vectorise. sinf, expf and their kin differ between libraries.
// Each is within 4e-7 of the true value, relative to it (sine and cosine: absolute).
#ifndef HOTLOOP_MATHS_H
#define HOTLOOP_MATHS_H

#include "core.h"

typedef union {
    float real;
    uint32_t bits;
} HlFloatBits;

HL_FN uint32_t hl_float_bits(float x) {
    HlFloatBits both;
    both.real = x;
    return both.bits;
}

HL_FN float hl_bits_float(uint32_t bits) {
    HlFloatBits both;
    both.bits = bits;
    return both.real;
}

HL_FN bool hl_is_finite(float x) { return (hl_float_bits(x) & 0x7f800000u) != 0x7f800000u; }

// Unlike fminf and fmaxf, this passes NaN on.
HL_FN float hl_clamp(float x, float low, float high) {
    x = x < low ? low : x;
    return x > high ? high : x;
}

// Adding this rounds a float below 2^22 to a whole number, which lands in the lowest bits.
#define HL_ROUNDER 12582912.0f

// For |x| up to 1e5. Taylor series around the nearest multiple of pi/2.
HL_FN void hl_sincos(float x, float *sine, float *cosine) {
    float shifted = fmaf(x, 0.636619772f, HL_ROUNDER);
    uint32_t quadrant = hl_float_bits(shifted);
    float turns = shifted - HL_ROUNDER;
    float r = fmaf(turns, 4.37113883e-8f, fmaf(turns, -1.57079637f, x));
    float r2 = r * r;

    float s = fmaf(r2, 1.0f / 362880, -1.0f / 5040);
    s = fmaf(r2, s, 1.0f / 120);
    s = fmaf(r2, s, -1.0f / 6);
    s = fmaf(r2 * r, s, r);
    float c = fmaf(r2, 1.0f / 40320, -1.0f / 720);
    c = fmaf(r2, c, 1.0f / 24);
    c = fmaf(r2, c, -0.5f);
    c = fmaf(r2, c, 1.0f);

    *sine = hl_bits_float(hl_float_bits(quadrant & 1 ? c : s) ^ (quadrant & 2) << 30);
    *cosine = hl_bits_float(hl_float_bits(quadrant & 1 ? s : c) ^ ((quadrant + 1) & 2) << 30);
}

HL_FN float hl_sin(float x) {
    float sine, cosine;
    hl_sincos(x, &sine, &cosine);
    return sine;
}

HL_FN float hl_cos(float x) {
    float sine, cosine;
    hl_sincos(x, &sine, &cosine);
    return cosine;
}

// e^x = 2^n e^r with |r| <= ln(2)/2.
HL_FN float hl_exp(float x) {
    x = hl_clamp(x, -105.0f, 89.0f);
    float shifted = fmaf(x, 1.44269504f, HL_ROUNDER);
    float n = shifted - HL_ROUNDER;
    float r = fmaf(n, 1.90465421e-9f, fmaf(n, -0.693147182f, x));

    float p = fmaf(r, 1.0f / 5040, 1.0f / 720);
    p = fmaf(r, p, 1.0f / 120);
    p = fmaf(r, p, 1.0f / 24);
    p = fmaf(r, p, 1.0f / 6);
    p = fmaf(r, p, 0.5f);
    p = fmaf(r, p, 1.0f);
    p = fmaf(r, p, 1.0f);

    // 2^n in two factors, so that results underflow and overflow as they should.
    uint32_t biased = hl_float_bits(shifted) - hl_float_bits(HL_ROUNDER) + 254u;
    return p * hl_bits_float(biased / 2 << 23) * hl_bits_float((biased - biased / 2) << 23);
}

// ln(2^n m) = n ln 2 + 2 atanh((m - 1) / (m + 1)), with m between sqrt(1/2) and sqrt(2).
HL_FN float hl_log(float x) {
    const uint32_t root_half = 0x3f3504f3u;
    bool subnormal = x < 1.17549435e-38f;
    uint32_t bits = hl_float_bits(subnormal ? x * 8388608.0f : x) + (0x3f800000u - root_half);
    float n = (float)((int32_t)(bits >> 23) - (subnormal ? 150 : 127));
    float m = hl_bits_float((bits & 0x007fffffu) + root_half);
    float s = (m - 1.0f) / (m + 1.0f);
    float s2 = s * s;

    float p = fmaf(s2, 2.0f / 9, 2.0f / 7);
    p = fmaf(s2, p, 2.0f / 5);
    p = fmaf(s2, p, 2.0f / 3);
    float result = fmaf(n, 0.693147182f, fmaf(s2 * s, p, s + s));

    result = hl_is_finite(x) ? result : x;
    result = x == 0.0f ? hl_bits_float(0xff800000u) : result;
    return x < 0.0f ? hl_bits_float(0x7fc00000u) : result;
}

// x P(x^2) / Q(x^2), fitted for least relative error on [0, 9]. Beyond, tanh rounds to 1.
HL_FN float hl_tanh(float x) {
    x = hl_clamp(x, -9.0f, 9.0f);
    float x2 = x * x;
    float p = fmaf(x2, 1.341982495e-8f, 2.066126468e-5f);
    p = fmaf(x2, p, 3.498996202e-3f);
    p = fmaf(x2, p, 1.338398038e-1f);
    p = fmaf(x2, p, 1.0f);
    float q = fmaf(x2, 7.804730595e-7f, 3.291038580e-4f);
    q = fmaf(x2, q, 2.589020685e-2f);
    q = fmaf(x2, q, 4.671730186e-1f);
    q = fmaf(x2, q, 1.0f);
    return x * p / q;
}

#endif
