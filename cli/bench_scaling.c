#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "cli/bench.h"
#include "cli/launcher.h"
#include "tools/bench/scaling.h"

const Benchmark scaling_benchmark = {
    .name = "scaling",
    .unit = "steps/s",
    .summary = "es-heist and ppo-cartpole, or those named with it, on 1 to N ranks"};

typedef struct {
    const Arguments *arguments;
    const Benchmark *const *workloads, *workload;
    int count;
    double seconds;
    BenchOutput *output;
    FILE *aside; // receives the results in place of the output, or NULL
    Device device;
} Scaling;

static void print_point(void *context, const ScalingPoint *point) {
    const Scaling *s = context;
    Measurement m = point->measurement;
    snprintf(m.work, sizeof m.work, "%s on %d rank%s: %.200s", s->workload->name, point->ranks,
             point->ranks > 1 ? "s" : "", point->measurement.work);
    if (point->ranks > 1)
        snprintf(
            m.note, sizeof m.note,
            "efficiency %.1f%%; a rank sends %.20s an iteration; %.1f%% of the time in collectives",
            100 * point->efficiency, text_bytes((double)m.bytes_exchanged).text,
            100 * m.collective_share);
    json_t *result =
        bench_describe(&scaling_benchmark, &s->device, &m, point->ranks, s->seconds, NULL);
    json_object_update_new(
        result, json_pack("{s:s, s:i, s:s?, s:f, s:I, s:f}", "workload", s->workload->name, "ranks",
                          point->ranks, "carrier", point->carrier[0] ? point->carrier : NULL,
                          "efficiency", point->efficiency, "bytes_exchanged",
                          (json_int_t)m.bytes_exchanged, "collective_share", m.collective_share));
    if (!s->aside) {
        bench_print(s->output, result);
        return;
    }
    json_dumpf(result, s->aside, JSON_FORMAT);
    fflush(s->aside);
    json_decref(result);
}

static int measure_as_rank(const Arguments *a, Ranks *ranks, void *context, Error *error) {
    Scaling *s = context;
    bool ok = cli_open_rank_device(&s->device, a, ranks, bench_device_setting(a), error);
    for (int i = 0; ok && i < s->count; i++) {
        s->workload = s->workloads[i];
        ok = scaling_measure(s->workload, &s->device, ranks, a->assignments, s->seconds,
                             print_point, s, error) ||
             FAIL_WITHIN(error, "%s", s->workload->name);
    }
    device_close(&s->device);
    return ok ? 0 : (int)error->kind;
}

// The ranks' timeout. It is long because idle ranks wait for a whole measurement.
static double rank_timeout(const Arguments *a, double seconds) {
    Error ignored;
    json_t *given = json_object();
    settings_assign(given, a->assignments, &ignored);
    double timeout = trainer_timeout(given) + 2 * seconds;
    json_decref(given);
    return timeout;
}

// 0 on failure.
static int count_ranks(const Arguments *a, Error *error) {
    int64_t threads = 1;
    if (!flag_threads(a, &threads, error)) return 0;
    return launcher_devices(a, bench_device_setting(a), device_count_cores() / (int)threads);
}

static int measure_on(int processes, Scaling scaling, Error *error) {
    const Arguments *a = scaling.arguments;
    const Benchmark *usual[] = {find_benchmark("es-heist", error),
                                find_benchmark("ppo-cartpole", error)};
    if (!scaling.count) scaling.workloads = usual, scaling.count = COUNT_OF(usual);
    return launcher_run(
        a, (Launcher){measure_as_rank, &scaling, rank_timeout(a, scaling.seconds), processes},
        error);
}

int bench_scaling(const Arguments *a, const Benchmark *const *workloads, int count, double seconds,
                  BenchOutput *output, Error *error) {
    for (int i = 0; i < count; i++)
        if (!workloads[i]->cpu_sample) {
            error_set(error, ERROR_INPUT, "scaling takes benchmarks that train, and %s does not",
                      workloads[i]->name);
            return ERROR_INPUT;
        }
    int processes = count_ranks(a, error);
    Scaling scaling = {a, workloads, .count = count, .seconds = seconds, .output = output};
    return processes ? measure_on(processes, scaling, error) : (int)error->kind;
}

// The ranks are other processes, so their results come back through a file.
static int collect(const Arguments *a, int processes, double seconds, json_t *results,
                   Error *error) {
    FILE *aside = tmpfile();
    if (!aside) return file_fail_writing("a temporary file", errno, error), (int)error->kind;
    fprintf(stderr, "measuring scaling on up to %d ranks first\n", processes);
    int status = measure_on(processes, (Scaling){a, .seconds = seconds, .aside = aside}, error);
    bool readable = fseek(aside, 0, SEEK_SET) == 0;
    for (json_t *result; readable && (result = json_loadf(aside, JSON_DISABLE_EOF_CHECK, NULL));)
        json_array_append_new(results, result);
    fclose(aside);
    return status;
}

// Bad input counts as a skip: NCCL or memory is lacking, or a setting fails other benchmarks too.
int bench_scaling_collect(const Arguments *a, double seconds, json_t *results, Error *error) {
    Error why = {0};
    int status = ERROR_INPUT, processes = count_ranks(a, &why);
    if (ranks_launched() > 1)
        error_set(&why, ERROR_INPUT, "under a launcher, it runs only as `hotloop bench scaling`");
    else if (processes < 2)
        error_set(&why, ERROR_INPUT, "it needs two GPUs, or on a CPU the cores for two ranks");
    else status = collect(a, processes, seconds, results, &why);
    if (status == ERROR_INPUT)
        json_array_append_new(results, bench_describe_skipped(&scaling_benchmark, why.message));
    if (status != ERROR_RUNTIME) return status == ERROR_INPUT ? 0 : status;
    error_set(error, ERROR_RUNTIME, "scaling: %s",
              why.message[0] ? why.message : "a rank was lost");
    json_array_append_new(results,
                          json_pack("{s:s, s:s, s:s, s:n, s:o}", "name", scaling_benchmark.name,
                                    "status", "failed", "unit", scaling_benchmark.unit, "value",
                                    "error", text_json_string(error->message)));
    return status;
}
