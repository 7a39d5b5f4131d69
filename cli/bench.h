// The parts of `bench`. A result is a JSON object, from which its row of the table is printed too.
#ifndef CLI_BENCH_H
#define CLI_BENCH_H

#include "base/text.h"
#include "cli/cli.h"
#include "tools/bench/bench.h"

// bench.c

const Benchmark *find_benchmark(const char *name, Error *error);
// The device that the settings name, or "auto".
const char *bench_device_setting(const Arguments *arguments);

// bench_result.c

// Describes a measurement of about `seconds` on `ranks` ranks. `failure` is NULL on success.
json_t *bench_describe(const Benchmark *benchmark, const Device *device, const Measurement *m,
                       int ranks, double seconds, const char *failure);
json_t *bench_describe_skipped(const Benchmark *benchmark, const char *reason);

// "" if there is no such text.
static inline const char *result_text(const json_t *result, const char *key) {
    const char *text = json_string_value(json_object_get(result, key));
    return text ? text : "";
}

// 0 if there is no such number.
static inline double result_number(const json_t *result, const char *key) {
    return json_number_value(json_object_get(result, key));
}

// bench_compare.c

// An array of the results in a file that --json wrote. NULL on failure.
json_t *bench_read_results(const char *path, Error *error);
// Adds the key `earlier` to a successful result: the comparison, or null if nothing matches.
void bench_compare(json_t *result, const json_t *earlier);

// bench_print.c

typedef struct {
    bool json;
    json_t *earlier; // the results to compare with, or NULL
    bool headed;
} BenchOutput;

// As a line of JSON or a row of the table. Releases the result.
void bench_print(BenchOutput *output, json_t *result);

// bench_scaling.c

extern const Benchmark scaling_benchmark;

// `workloads` are training benchmarks. Without any, it takes es-heist and ppo-cartpole.
int bench_scaling(const Arguments *arguments, const Benchmark *const *workloads, int count,
                  double seconds, BenchOutput *output, Error *error);
// bench_scaling when all benchmarks are run. Call it before any device is opened. It prints
// nothing: `results` gets its results, or one that says why it failed or was skipped.
int bench_scaling_collect(const Arguments *arguments, double seconds, json_t *results,
                          Error *error);

#endif
