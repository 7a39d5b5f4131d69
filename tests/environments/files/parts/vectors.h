#pragma once

#include <math.h>
#include <stdint.h>

typedef struct {
    float x, y, z;
} float3;

static float norm(float3 v) { return sqrtf(v.x * v.x + v.y * v.y + v.z * v.z); }

static int min(int a, int b) { return a < b ? a : b; }
