#include "cli/bench.h"

#include <string.h>
#include <strings.h>

#include "cli/spread.h"

const Benchmark *find_benchmark(const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    if (strcasecmp(scaling_benchmark.name, name) == 0) return &scaling_benchmark;
    suggestion_offer(&suggestion, scaling_benchmark.name);
    for (const Benchmark *benchmark = benchmarks; benchmark->name; benchmark++) {
        if (strcasecmp(benchmark->name, name) == 0) return benchmark;
        suggestion_offer(&suggestion, benchmark->name);
    }
    error_set(error, ERROR_INPUT, "unknown benchmark '%.100s'%s", name,
              suggestion.best ? suggestion_text(&suggestion).text : "; see `hotloop bench --list`");
    return NULL;
}

static ShortText figure(double value) {
    ShortText text = text_count(value);
    if (value < 1000) snprintf(text.text, sizeof text.text, "%.3g", value);
    return text;
}

static void print_text(const Benchmark *benchmark, const Measurement *m) {
    double least = m->value, most = m->value;
    for (int i = 0; i < m->count; i++)
        least = fmin(least, m->samples[i]), most = fmax(most, m->samples[i]);
    printf("%-14s %7s %-8s (%s to %s in %d samples; start-up %.2f s)", benchmark->name,
           figure(m->value).text, benchmark->unit, figure(least).text, figure(most).text, m->count,
           m->startup_seconds);
    ShortText score = {"no episode has ended"};
    if (!isnan(m->mean_return))
        snprintf(score.text, sizeof score.text, "return %.4g", m->mean_return);
    if (m->path)
        printf("  %s %s, %s after %s steps", m->path, m->precision, score.text,
               text_count((double)m->steps).text);
    if (m->unperturbed_value > 0)
        printf("; %.0f%% of one unperturbed policy's rate", 100 * m->value / m->unperturbed_value);
    printf("\n");
    fflush(stdout);
}

json_t *bench_describe(const Benchmark *benchmark, const Device *device, const Measurement *m,
                       const char *failure) {
    json_t *samples = json_array();
    for (int i = 0; i < m->count; i++)
        json_array_append_new(samples, text_json_number(m->samples[i]));
    json_t *result = json_pack(
        "{s:s, s:s, s:s, s:o, s:i, s:s, s:o, s:o, s:f, s:I, s:O?}", "name", benchmark->name,
        "status", failure ? "failed" : "ok", "device", device->id, "device_name",
        text_json_string(device->name), "processors", device->processors, "unit", benchmark->unit,
        "value", text_json_number(failure ? NAN : m->value), "samples", samples, "startup_seconds",
        m->startup_seconds, "memory_bytes", (json_int_t)m->memory_bytes, "config", m->config);
    if (failure) json_object_set_new(result, "error", text_json_string(failure));
    else if (m->path)
        json_object_update_new(result,
                               json_pack("{s:s, s:s, s:I, s:o}", "path", m->path, "precision",
                                         m->precision, "steps", (json_int_t)m->steps, "mean_return",
                                         text_json_number(m->mean_return)));
    if (!failure && m->unperturbed_value > 0)
        json_object_set_new(result, "unperturbed_value", text_json_number(m->unperturbed_value));
    return result;
}

static bool measure(const Arguments *a, const Benchmark *benchmark, Device *device, double seconds,
                    Error *error) {
    Measurement m;
    bool ok = bench_measure(benchmark, device, a->assignments, seconds, &m, error);
    if (flag_text(a, "--json"))
        print_json(bench_describe(benchmark, device, &m, ok ? NULL : error->message));
    else if (ok) print_text(benchmark, &m);
    else printf("%-14s failed: %s\n", benchmark->name, error->message);
    json_decref(m.config);
    return ok || FAIL_WITHIN(error, "%s", benchmark->name);
}

static void print_skipped(const Arguments *a, const Benchmark *benchmark, const char *reason) {
    if (flag_text(a, "--json"))
        print_json(json_pack("{s:s, s:s, s:o}", "name", benchmark->name, "status", "skipped",
                             "reason", text_json_string(reason)));
    else printf("%-14s skipped: %s\n", benchmark->name, reason);
}

static void print_entry(const Arguments *a, const Benchmark *benchmark) {
    if (flag_text(a, "--json"))
        print_json(json_pack("{s:s, s:s, s:s}", "name", benchmark->name, "unit", benchmark->unit,
                             "summary", benchmark->summary));
    else printf("%-14s %-8s %s\n", benchmark->name, benchmark->unit, benchmark->summary);
}

const char *bench_device_setting(const Arguments *a) {
    const char *wanted = "auto";
    for (int i = 0; i < a->assignments.count; i++)
        if (strncmp(a->assignments.items[i], "device=", 7) == 0)
            wanted = a->assignments.items[i] + 7;
    return wanted;
}

static int run_command(const Arguments *a, Error *error) {
    const Benchmark *chosen[MAX_WORDS];
    int count = 0;
    for (; count < a->operand_count; count++)
        if (!(chosen[count] = find_benchmark(a->operands[count], error))) return (int)error->kind;
    for (; a->operand_count == 0 && benchmarks[count].name; count++)
        chosen[count] = &benchmarks[count];
    if (flag_text(a, "--list")) {
        for (int i = 0; i < count; i++) print_entry(a, chosen[i]);
        if (a->operand_count == 0) print_entry(a, &scaling_benchmark);
        return 0;
    }

    double seconds = 6;
    if (!flag_real(a, "--seconds", 1e-3, 1e5, &seconds, error)) return (int)error->kind;
    int others = 0;
    for (int i = 0; i < count; i++)
        if (chosen[i] != &scaling_benchmark) chosen[others++] = chosen[i];
    if (others < count) return bench_scaling(a, chosen, others, seconds, error);
    if (flag_text(a, "--gpus")) {
        error_set(error, ERROR_INPUT, "--gpus is for `hotloop bench scaling`");
        return ERROR_INPUT;
    }

    Device device = {0};
    if (!cli_open_device(&device, a, bench_device_setting(a), error)) return (int)error->kind;
    int status = 0;
    for (int i = 0; i < count; i++) {
        Error failure;
        if (a->operand_count == 0 && !bench_has_game(chosen[i], &failure)) {
            print_skipped(a, chosen[i], failure.message);
            continue;
        }
        if (measure(a, chosen[i], &device, seconds, &failure)) continue;
        *error = failure;
        status = (int)failure.kind;
    }
    device_close(&device);
    return status;
}

const Command bench_command = {"bench",
                               "[NAME ...] [KEY=VALUE ...]",
                               "Measure throughput: the median of several samples after a warm-up",
                               {{"--list", NULL, "Show the benchmarks, and run none"},
                                {"--seconds", "N", "About how long each one takes (default 6)"},
                                GPUS_FLAG,
                                INDEPENDENT_FLAG},
                               0,
                               MAX_WORDS,
                               true,
                               true,
                               run_command};
