// Weak scaling: a training benchmark on more and more ranks, with the same work for each.
#ifndef TOOLS_BENCH_SCALING_H
#define TOOLS_BENCH_SCALING_H

#include "tools/bench/bench.h"

typedef struct {
    int ranks;
    char carrier[32]; // the collectives' transport; empty for one rank
    Measurement measurement;
    double efficiency; // its rate, over that of one rank times the count
} ScalingPoint;

// Measures on 1, 2, 4, ... ranks, and on all of them. Only rank 0 receives the points.
bool scaling_measure(const Benchmark *benchmark, Device *device, Ranks *ranks,
                     Assignments assignments, double seconds,
                     void (*show)(void *context, const ScalingPoint *), void *context,
                     Error *error);

#endif
