// Types and qualifiers for code that compiles as C11, with nvcc and with NVRTC.
// NVRTC has no standard headers, so nothing here or in its siblings needs one there.
#ifndef HOTLOOP_CORE_H
#define HOTLOOP_CORE_H

#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
#else
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

// 1 where this source is being compiled as device code.
#ifndef HL_GPU
#ifdef __CUDACC__
#define HL_GPU 1
#else
#define HL_GPU 0
#endif
#endif

// Goes before every function that a kernel calls.
#ifdef __CUDACC__
#define HL_FN [[maybe_unused]] static __device__ __forceinline__
#else
#define HL_FN static inline __attribute__((unused))
#endif

#define HL_PI 3.14159265358979323846f

// Read-only numbers that every instance of an environment shares, such as prices.
typedef struct {
    const float *values;
    int64_t count;   // 0 when the user gave none
    int64_t columns; // numbers in a row: 1, unless a .npy file has several axes
} HlTable;

#endif
