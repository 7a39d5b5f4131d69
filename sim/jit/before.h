// Included before a user's source. NVRTC has no C library, and its headers are empty files there.
// This supplies what an environment may use of them, besides NVRTC's built-in functions.
#ifndef SIM_JIT_BEFORE_H
#define SIM_JIT_BEFORE_H

#include "hotloop/env.h"

#ifdef __cplusplus
#define restrict __restrict__
#define _Bool bool
#define _Static_assert static_assert
#define _Alignas alignas
#define _Alignof alignof

// C computes these in double, and C++ would choose by the argument.
#define sqrt(x) sqrt((double)(x))
#define cbrt(x) cbrt((double)(x))
#define fabs(x) fabs((double)(x))
#define floor(x) floor((double)(x))
#define ceil(x) ceil((double)(x))
#define round(x) round((double)(x))
#define trunc(x) trunc((double)(x))
#define rint(x) rint((double)(x))
#define sin(x) sin((double)(x))
#define cos(x) cos((double)(x))
#define tan(x) tan((double)(x))
#define asin(x) asin((double)(x))
#define acos(x) acos((double)(x))
#define atan(x) atan((double)(x))
#define tanh(x) tanh((double)(x))
#define exp(x) exp((double)(x))
#define exp2(x) exp2((double)(x))
#define log(x) log((double)(x))
#define log2(x) log2((double)(x))
#define log10(x) log10((double)(x))
#define pow(x, y) pow((double)(x), (double)(y))
#define atan2(x, y) atan2((double)(x), (double)(y))
#define fmod(x, y) fmod((double)(x), (double)(y))
#define fmin(x, y) fmin((double)(x), (double)(y))
#define fmax(x, y) fmax((double)(x), (double)(y))
#define hypot(x, y) hypot((double)(x), (double)(y))
#define copysign(x, y) copysign((double)(x), (double)(y))
#endif

#ifdef __CUDACC_RTC__
typedef long intptr_t;
typedef unsigned long uintptr_t;
#define offsetof(type, field) ((size_t)__INTADDR__(&((type *)0)->field))
#define CHAR_BIT 8
#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX 32767
#define INT16_MIN (-32768)
#define UINT16_MAX 65535
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295u
#define INT64_MAX 9223372036854775807l
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ul
#define UCHAR_MAX UINT8_MAX
#define SHRT_MAX INT16_MAX
#define SHRT_MIN INT16_MIN
#define USHRT_MAX UINT16_MAX
#define INT_MAX INT32_MAX
#define INT_MIN INT32_MIN
#define UINT_MAX UINT32_MAX
#define LONG_MAX INT64_MAX
#define LONG_MIN INT64_MIN
#define ULONG_MAX UINT64_MAX
#define SIZE_MAX UINT64_MAX
#define INT32_C(n) n
#define UINT32_C(n) n##u
#define INT64_C(n) n##l
#define UINT64_C(n) n##ul
#define FLT_EPSILON 0x1p-23f
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define INFINITY (1.0f / 0.0f)
#define HUGE_VALF INFINITY
#define HUGE_VAL (1.0 / 0.0)
#define NAN (0.0f / 0.0f)

HL_FN void *memmove(void *to, const void *from, size_t size) {
    for (size_t n = 0; n < size; n++) {
        size_t i = to < from ? n : size - 1 - n;
        ((char *)to)[i] = ((const char *)from)[i];
    }
    return to;
}

HL_FN int memcmp(const void *first, const void *second, size_t size) {
    int difference = 0;
    for (size_t i = 0; i < size && !difference; i++)
        difference = ((const uint8_t *)first)[i] - ((const uint8_t *)second)[i];
    return difference;
}
#endif

// Strict C has none of these.
#ifndef M_PI
#define M_E 2.7182818284590452354
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

#endif
