#pragma once

#include "vectors.h"

#define H 4

typedef enum { LIGHT, EnvInstance, Kernel } Block;

typedef struct Grid {
    uint8_t cells[H][H];
    Block kind;
} Grid;
