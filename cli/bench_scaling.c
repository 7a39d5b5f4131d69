#include <stdio.h>

#include "cli/bench.h"
#include "cli/spread.h"
#include "train/scaling.h"

const Benchmark scaling_benchmark = {
    .name = "scaling",
    .unit = "steps/s",
    .summary = "Only by name: es-heist and ppo-cartpole, or those named with it, on 1 to N ranks"};

typedef struct {
    const Arguments *arguments;
    const Benchmark *const *workloads, *workload;
    int count;
    double seconds;
    Device device;
} Scaling;

static void print_point(void *context, const ScalingPoint *point) {
    const Scaling *scaling = context;
    const Measurement *m = &point->measurement;
    if (flag_text(scaling->arguments, "--json")) {
        json_t *result = bench_describe(&scaling_benchmark, &scaling->device, m, NULL);
        json_object_update_new(
            result,
            json_pack("{s:s, s:i, s:s?, s:f, s:I, s:f}", "workload", scaling->workload->name,
                      "ranks", point->ranks, "carrier", point->carrier[0] ? point->carrier : NULL,
                      "efficiency", point->efficiency, "bytes_exchanged",
                      (json_int_t)m->bytes_exchanged, "collective_share", m->collective_share));
        print_json(result);
        return;
    }
    printf("%-14s %5d %9s %9.1f%% %11s %11.1f%% %11s  %s\n", scaling->workload->name, point->ranks,
           text_count(m->value).text, 100 * point->efficiency,
           text_bytes((double)m->bytes_exchanged).text, 100 * m->collective_share,
           text_bytes((double)m->memory_bytes).text, point->carrier);
    fflush(stdout);
}

static int measure_as_rank(const Arguments *a, Ranks *ranks, void *context, Error *error) {
    Scaling *s = context;
    bool ok = cli_open_rank_device(&s->device, a, ranks, bench_device_setting(a), error);
    if (ok && ranks_lead(ranks) && !flag_text(a, "--json"))
        printf("bytes sent are one rank's in an iteration; memory is one rank's\n"
               "%-14s %5s %9s %10s %11s %12s %11s\n",
               "workload", "ranks", "steps/s", "efficiency", "bytes sent", "collectives", "memory");
    for (int i = 0; ok && i < s->count; i++) {
        s->workload = s->workloads[i];
        ok = scaling_measure(s->workload, &s->device, ranks, a->assignments, s->seconds,
                             print_point, s, error) ||
             FAIL_WITHIN(error, "%s", s->workload->name);
    }
    device_close(&s->device);
    return ok ? 0 : (int)error->kind;
}

// Idle ranks wait for a whole measurement.
static double patience(const Arguments *a, double seconds) {
    Error ignored;
    json_t *given = json_object();
    settings_assign(given, a->assignments, &ignored);
    double timeout = trainer_timeout(given) + 2 * seconds;
    json_decref(given);
    return timeout;
}

int bench_scaling(const Arguments *a, const Benchmark *const *workloads, int count, double seconds,
                  Error *error) {
    const Benchmark *usual[] = {find_benchmark("es-heist", error),
                                find_benchmark("ppo-cartpole", error)};
    Scaling scaling = {a, count ? workloads : usual, .count = count ? count : COUNT_OF(usual),
                       .seconds = seconds};
    int64_t threads = 1;
    if (!flag_integer(a, "--threads", 1, 1024, &threads, error)) return (int)error->kind;
    for (int i = 0; i < count; i++)
        if (!workloads[i]->cpu_sample) {
            error_set(error, ERROR_INPUT, "scaling takes benchmarks that train, and %s does not",
                      workloads[i]->name);
            return ERROR_INPUT;
        }
    int processes = spread_devices(a, bench_device_setting(a), device_count_cores() / (int)threads);
    return spread_run(a, (Spread){measure_as_rank, &scaling, patience(a, seconds), processes},
                      error);
}
