// The fastest that a device could do work of a given cost (Williams et al. 2009, "Roofline").
#ifndef TOOLS_BENCH_ROOFLINE_H
#define TOOLS_BENCH_ROOFLINE_H

#include "tools/bench/bench.h"

typedef struct {
    const char *bound;  // "fp32", "bf16" or "memory"; NULL if there is none
    double ceiling;     // FLOP or bytes a second
    double rate;        // steps or frames a second at that ceiling
    const char *reason; // why there is none
} Roofline;

// A GPU's follows from its attributes. A CPU is probed on all its threads for about `seconds`.
Roofline bench_roofline(const Device *device, const Cost *cost, double seconds);

#endif
