// The benchmarks. docs/performance.md says what each one does.
#ifndef TRAIN_BENCH_H
#define TRAIN_BENCH_H

#include "train/settings.h"
#include "train/trainer.h"

enum { MIN_SAMPLES = 3, BENCH_MAX_SAMPLES = 64 };

typedef struct {
    double samples[BENCH_MAX_SAMPLES];
    int count;
    double value; // their median
    double startup_seconds;
    json_t *config;
    int64_t memory_bytes;
    // For a training benchmark: the evidence that it learns while it is timed.
    const char *path, *precision;
    int64_t steps;
    int32_t frames_per_step;
    double mean_return;
    // Steps/s of one policy that plays as many episodes as a population, or zeros.
    double unperturbed[BENCH_MAX_SAMPLES], unperturbed_value;
    // On several ranks: what one puts into collectives in an iteration, and the share of the time
    // spent in them by the rank that spends most.
    int64_t bytes_exchanged;
    double collective_share;
} Measurement;

typedef struct Benchmark {
    const char *name, *unit, *summary;
    const char *gpu_sample, *cpu_sample; // NULL where nothing is trained
    bool (*measure)(Device *, const json_t *config, double seconds, Measurement *, Error *);
    const char *game; // whose ROM it needs, or NULL
} Benchmark;

bool bench_sweep(Device *device, const json_t *config, double seconds, Measurement *measurement,
                 Error *error);

// Ends with zeros.
extern const Benchmark benchmarks[];

// If the ROM that it needs is not to be found, the error says how to supply it.
bool bench_has_game(const Benchmark *benchmark, Error *error);

// Takes about `seconds`, and at least three samples after a warm-up. The caller releases the
// config.
bool bench_measure(const Benchmark *benchmark, Device *device, Assignments assignments,
                   double seconds, Measurement *measurement, Error *error);

// Its two halves, for the iterations of a training benchmark on ranks that are connected.
json_t *bench_settings(const Benchmark *benchmark, const Device *device, Assignments assignments,
                       Error *error);
bool bench_measure_ranks(Device *device, Ranks *ranks, const json_t *given, double seconds,
                         Measurement *measurement, Error *error);

#endif
