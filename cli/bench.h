// What `bench` shares with `bench scaling`.
#ifndef CLI_BENCH_H
#define CLI_BENCH_H

#include "base/text.h"
#include "cli/cli.h"
#include "train/bench.h"

// The device that the settings name, or "auto".
const char *bench_device_setting(const Arguments *arguments);
// `failure` is NULL if the measurement is good.
json_t *bench_describe(const Benchmark *benchmark, const Device *device, const Measurement *m,
                       const char *failure);

extern const Benchmark scaling_benchmark;

// `workloads` are training benchmarks. Without any, it takes es-heist and ppo-cartpole.
int bench_scaling(const Arguments *arguments, const Benchmark *const *workloads, int count,
                  double seconds, Error *error);

const Benchmark *find_benchmark(const char *name, Error *error);

#endif
