// The table. Each result has a line of figures, and under it labelled lines of words.
#include <stdio.h>
#include <string.h>

#include "cli/bench.h"

#define ROW "%-15s %7s %-13s %7s %9s %11s  %s"
#define DETAIL "  %-13s "

static ShortText figure(double value) {
    ShortText text = text_count(value);
    if (value < 1000) snprintf(text.text, sizeof text.text, "%.3g", value);
    return text;
}

// "231 kFLOP"
static ShortText scaled(double value, const char *unit) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    int i = 0;
    for (; value >= 999.5 && i + 1 < COUNT_OF(prefixes); i++) value /= 1000;
    ShortText text;
    snprintf(text.text, sizeof text.text, "%.3g %s%s", value, prefixes[i], unit);
    return text;
}

// If there is such a text, it is printed after `before`.
static void print_part(const char *before, const json_t *object, const char *key) {
    if (result_text(object, key)[0]) printf("%s%s", before, result_text(object, key));
}

static void print_heading(const json_t *result) {
    const json_t *versions = json_object_get(result, "versions");
    if (versions) {
        printf("%s: %s, %.0f %s", result_text(result, "device"), result_text(result, "device_name"),
               result_number(result, "processors"),
               json_object_get(versions, "cuda_driver") ? "multiprocessors"
               : json_object_get(result, "ranks")       ? "thread(s) a rank"
                                                        : "thread(s)");
        print_part(", driver ", versions, "driver");
        print_part(", for CUDA ", versions, "cuda_driver");
        print_part("\nhotloop ", versions, "hotloop");
        print_part(", commit ", versions, "commit");
        print_part(", ", versions, "compiler");
        print_part(", glibc ", versions, "glibc");
        print_part(", CUDA ", versions, "cuda_runtime");
        printf("\n\n");
    }
    printf(ROW "\n", "benchmark", "median", "", "spread", "start-up", "peak memory", "roofline");
}

static void print_figures(const json_t *result) {
    const json_t *roofline = json_object_get(result, "roofline");
    const char *bound = result_text(roofline, "bound");
    ShortText launcher, startup;
    snprintf(launcher.text, sizeof launcher.text, "%.1f%%", 100 * result_number(result, "spread"));
    snprintf(startup.text, sizeof startup.text, "%.2f s", result_number(result, "startup_seconds"));
    printf(ROW, result_text(result, "name"), figure(result_number(result, "value")).text,
           result_text(result, "unit"), launcher.text, startup.text,
           text_bytes(result_number(result, "memory_bytes")).text, bound[0] ? "" : "none: ");
    if (bound[0])
        printf(
            "%.1f%% of %s (%s)", 100 * result_number(roofline, "share"),
            scaled(result_number(roofline, "ceiling"), strcmp(bound, "memory") ? "FLOP/s" : "B/s")
                .text,
            bound);
    printf("%s\n", result_text(roofline, "reason"));
}

static void print_work(const json_t *result) {
    const json_t *roofline = json_object_get(result, "roofline"),
                 *narrowed = json_object_get(result, "narrowed");
    const char *unit = result_text(result, "unit");
    if (strcmp(unit, "seconds") == 0) unit = "steps/s";
    int singular = (int)strcspn(unit, "/") - 1;
    double flop = result_number(roofline, "flop"), bytes = result_number(roofline, "bytes");
    printf(DETAIL "%s", "work", result_text(result, "work"));
    if (flop > 0) printf("; %s a %.*s", scaled(flop, "FLOP").text, singular, unit);
    if (bytes > 0) printf("; %s a %.*s", scaled(bytes, "B").text, singular, unit);
    printf("\n");
    if (json_is_object(narrowed))
        printf(DETAIL "%s is %.0f and not %.0f, to fit the device's free memory\n", "NARROWED",
               result_text(narrowed, "key"), result_number(narrowed, "to"),
               result_number(narrowed, "from"));
}

static void print_training(const json_t *result) {
    const json_t *versions = json_object_get(result, "versions");
    if (!json_object_get(result, "path")) return;
    printf(DETAIL "%s %s", "ran", result_text(result, "path"), result_text(result, "precision"));
    print_part(", ", versions, "matrices");
    print_part(", ", versions, "convolutions");
    print_part(", ", result, "carrier");
    if (json_is_number(json_object_get(result, "mean_return")))
        printf("; return %.4g", result_number(result, "mean_return"));
    else printf("; no episode has ended");
    printf(" after %s steps\n", text_count(result_number(result, "steps")).text);
}

static void print_published(const json_t *published) {
    if (!json_is_object(published)) return;
    const char *hardware = result_text(published, "hardware");
    printf(DETAIL "%s: %s (%s)\n", "published", result_text(published, "figure"),
           result_text(published, "source"), hardware[0] ? hardware : "hardware not known");
    if (result_text(published, "difference")[0])
        printf(DETAIL "%s\n", "unlike ours", result_text(published, "difference"));
}

static void print_earlier(const json_t *earlier, const char *unit) {
    if (json_is_null(earlier)) printf(DETAIL "no result for this benchmark\n", "earlier");
    if (!json_is_object(earlier)) return;
    printf(DETAIL "%s %s", "earlier", figure(result_number(earlier, "median")).text, unit);
    print_part(" at ", earlier, "commit");
    printf("; now %.2fx as fast", result_number(earlier, "ratio"));
    if (json_is_true(json_object_get(earlier, "hardware_differs")))
        printf("; OTHER HARDWARE: %s, %.0f processors", result_text(earlier, "device_name"),
               result_number(earlier, "processors"));
    const json_t *keys = json_object_get(earlier, "work_differs");
    for (size_t i = 0; i < json_array_size(keys); i++)
        printf("%s%s", i ? ", " : "; OTHER WORK: ", json_string_value(json_array_get(keys, i)));
    printf("\n");
}

static void print_row(const json_t *result) {
    if (strcmp(result_text(result, "status"), "ok") != 0) {
        printf("%-15s %s: %s%s\n", result_text(result, "name"), result_text(result, "status"),
               result_text(result, "reason"), result_text(result, "error"));
        return;
    }
    print_figures(result);
    print_earlier(json_object_get(result, "earlier"), result_text(result, "unit"));
    print_work(result);
    print_training(result);
    if (result_text(result, "note")[0]) printf(DETAIL "%s\n", "note", result_text(result, "note"));
    print_published(json_object_get(result, "published"));
}

void bench_print(BenchOutput *output, json_t *result) {
    if (output->earlier) bench_compare(result, output->earlier);
    if (output->json) {
        print_json(result);
        return;
    }
    if (!output->headed) print_heading(result);
    output->headed = true;
    print_row(result);
    fflush(stdout);
    json_decref(result);
}
