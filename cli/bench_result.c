// A measurement as JSON, with the machine and the build that gave it.
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/bench.h"
#include "tools/bench/roofline.h"

extern const char built_commit[]; // from cmake/Commit.cmake

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif

static json_t *text_or_null(const char *text) {
    return text && text[0] ? text_json_string(text) : json_null();
}

static json_t *cuda_version(int version) {
    return json_sprintf("%d.%d", version / 1000, version % 1000 / 10);
}

static json_t *describe_versions(const Device *device, const Measurement *m) {
    json_t *versions = json_pack(
        "{s:s, s:o, s:s, s:s, s:o, s:o}", "hotloop", HOTLOOP_VERSION, "commit",
        text_or_null(built_commit), "compiler", COMPILER, "glibc", gnu_get_libc_version(),
        "matrices", text_or_null(m->matrices), "convolutions", text_or_null(m->convolutions));
    if (!device->is_gpu) return versions;
    size_t size;
    Error ignored;
    char *driver = file_read("/sys/module/nvidia/version", 1 << 16, &size, &ignored);
    if (driver) driver[strcspn(driver, "\n")] = '\0';
    json_object_update_new(versions,
                           json_pack("{s:o, s:o, s:o}", "driver", text_or_null(driver),
                                     "cuda_driver", cuda_version(device->driver_version),
                                     "cuda_runtime", cuda_version(device->runtime_version)));
    free(driver);
    return versions;
}

static double spread_of(const Measurement *m) {
    double least = m->value, most = m->value;
    for (int i = 0; i < m->count; i++)
        least = fmin(least, m->samples[i]), most = fmax(most, m->samples[i]);
    return (most - least) / m->value;
}

// Each rank has a device of its own.
static json_t *describe_roofline(const Device *device, const Cost *cost, double rate, int ranks,
                                 double seconds) {
    Roofline r = bench_roofline(device, cost, fmin(seconds / 20, 1));
    json_t *result =
        json_pack("{s:o, s:o, s:o, s:s?, s:o}", "flop", text_json_number(cost->flop), "bytes",
                  text_json_number(cost->bytes), "share",
                  text_json_number(r.bound ? rate / (ranks * r.rate) : NAN), "bound", r.bound,
                  "ceiling", text_json_number(r.bound ? ranks * r.ceiling : NAN));
    if (!r.bound) json_object_set_new(result, "reason", json_string(r.reason));
    return result;
}

static json_t *describe_published(const Published *p) {
    if (!p->figure) return json_null();
    return json_pack("{s:s, s:s, s:s?, s:s?}", "figure", p->figure, "source", p->source, "hardware",
                     p->hardware, "difference", p->difference);
}

static json_t *describe_narrowing(const Benchmark *benchmark, const Measurement *m) {
    if (!m->narrowed_from) return json_null();
    return json_pack("{s:s, s:I, s:I}", "key", benchmark->widths[0], "from",
                     (json_int_t)m->narrowed_from, "to", (json_int_t)m->narrowed_to);
}

json_t *bench_describe(const Benchmark *benchmark, const Device *device, const Measurement *m,
                       int ranks, double seconds, const char *failure) {
    json_t *samples = json_array();
    for (int i = 0; i < m->count; i++)
        json_array_append_new(samples, text_json_number(m->samples[i]));
    json_t *result = json_pack(
        "{s:s, s:s, s:s, s:o, s:i, s:s, s:o, s:o, s:f, s:I, s:O?, s:o}", "name", benchmark->name,
        "status", failure ? "failed" : "ok", "device", device->id, "device_name",
        text_json_string(device->name), "processors", device->processors, "unit", benchmark->unit,
        "value", text_json_number(failure ? NAN : m->value), "samples", samples, "startup_seconds",
        m->startup_seconds, "memory_bytes", (json_int_t)m->memory_bytes, "config", m->config,
        "versions", describe_versions(device, m));
    if (failure) return json_object_set_new(result, "error", text_json_string(failure)), result;
    if (m->path)
        json_object_update_new(result,
                               json_pack("{s:s, s:s, s:I, s:o}", "path", m->path, "precision",
                                         m->precision, "steps", (json_int_t)m->steps, "mean_return",
                                         text_json_number(m->mean_return)));
    if (m->extra.key) json_object_set_new(result, m->extra.key, text_json_number(m->extra.value));
    double rate = strcmp(benchmark->unit, "seconds") == 0 ? (double)m->steps / m->value : m->value;
    json_object_update_new(
        result,
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "spread", text_json_number(spread_of(m)),
                  "work", text_json_string(m->work[0] ? m->work : benchmark->summary), "narrowed",
                  describe_narrowing(benchmark, m), "note", text_or_null(m->note), "roofline",
                  describe_roofline(device, &m->cost, rate, ranks, seconds), "published",
                  describe_published(&benchmark->published)));
    return result;
}

json_t *bench_describe_skipped(const Benchmark *benchmark, const char *reason) {
    return json_pack("{s:s, s:s, s:o}", "name", benchmark->name, "status", "skipped", "reason",
                     text_json_string(reason));
}
