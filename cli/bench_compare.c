// Reads earlier results, and compares a new result with the closest of them.
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/bench.h"

enum { MAX_RESULT_BYTES = 16 << 20, MAX_DIFFERENCES = 8 };

static bool is_good(const json_t *result) { return !strcmp(result_text(result, "status"), "ok"); }

static bool take_results(json_t *results, json_t *value, Error *error) {
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!take_results(results, json_array_get(value, i), error)) return false;
    if (json_is_array(value)) return true;
    const char *name = result_text(value, "name");
    if (!name[0] || !result_text(value, "status")[0])
        return FAIL_INPUT(error, "%s lacks the name or the status of a result",
                          text_value(value).text);
    if (is_good(value) && (result_number(value, "value") <= 0 || !result_text(value, "unit")[0]))
        return FAIL_INPUT(error, "%.60s lacks its unit, or a value above 0", name);
    json_array_append(results, value);
    return true;
}

// A title, or what the program says on standard error.
static bool is_prose(const char *line) {
    char first_mark = line[strcspn(line, "{}[]\"\n")];
    return first_mark == '\n' || !first_mark || strncmp(line, "hotloop: ", 9) == 0;
}

// Values follow each other in any layout.
static bool parse_results(const char *text, size_t size, json_t *results, Error *error) {
    if (memchr(text, 0, size))
        return FAIL_INPUT(error, "it has zero bytes, as UTF-16 does; save it as UTF-8");
    int line = 1;
    for (const char *at = text, *next; *at; at = next) {
        if (strncmp(at, "\xef\xbb\xbf", 3) == 0) at += 3;
        if (is_prose(at)) {
            next = strchrnul(at, '\n');
            next += *next == '\n';
        } else {
            json_error_t problem;
            json_t *value = json_loadb(at, size - (size_t)(at - text),
                                       JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &problem);
            if (!value)
                return FAIL_INPUT(error, "line %d is not the JSON of `hotloop bench --json`: %s",
                                  line + problem.line - 1, problem.text);
            bool ok = take_results(results, value, error);
            json_decref(value);
            if (!ok) return FAIL_WITHIN(error, "line %d", line);
            next = at + problem.position;
        }
        for (; at < next; at++) line += *at == '\n';
    }
    return json_array_size(results) > 0 ||
           FAIL_INPUT(error, "it holds no results; save them with `hotloop bench --json`");
}

json_t *bench_read_results(const char *path, Error *error) {
    size_t size;
    char *text = file_read(path, MAX_RESULT_BYTES, &size, error);
    if (!text) return NULL;
    json_t *results = json_array();
    bool ok = parse_results(text, size, results, error) ||
              FAIL_WITHIN(error, "cannot compare with %.300s", path);
    free(text);
    if (ok) return results;
    json_decref(results);
    return NULL;
}

// Numbers have been through text, and jq writes 1.0 as 1. What is absent counts as null.
static bool is_same(json_t *a, json_t *b) {
    if (json_is_number(a) && json_is_number(b))
        return fabs(json_number_value(a) - json_number_value(b)) <=
               1e-12 * fabs(json_number_value(a));
    const char *key;
    json_t *value;
    bool same = true;
    if (json_is_array(a) && json_is_array(b)) {
        for (size_t i = 0; i < json_array_size(a); i++)
            same = same && is_same(json_array_get(a, i), json_array_get(b, i));
        return same && json_array_size(a) == json_array_size(b);
    }
    if (!json_is_object(a) || !json_is_object(b))
        return json_equal(a ? a : json_null(), b ? b : json_null());
    json_object_foreach (a, key, value) same = same && is_same(value, json_object_get(b, key));
    json_object_foreach (b, key, value)
        same = same && (json_object_get(a, key) || json_is_null(value));
    return same;
}

// The dotted keys of the settings that differ.
static void list_differences(json_t *keys, const char *prefix, json_t *a, json_t *b) {
    json_t *both = json_object(), *value;
    json_object_update(both, a), json_object_update(both, b);
    const char *key;
    json_object_foreach (both, key, value) {
        json_t *ours = json_object_get(a, key), *theirs = json_object_get(b, key);
        bool nested = json_is_object(ours) && json_is_object(theirs);
        ShortText path;
        snprintf(path.text, sizeof path.text, "%s%s%s", prefix, key, nested ? "." : "");
        if (nested) list_differences(keys, path.text, ours, theirs);
        else if (!is_same(ours, theirs) && strcmp(path.text, "device") != 0 &&
                 json_array_size(keys) < MAX_DIFFERENCES)
            json_array_append_new(keys, text_json_string(path.text));
    }
    json_decref(both);
}

static bool share(const json_t *a, const json_t *b, const char *key) {
    return is_same(json_object_get(a, key), json_object_get(b, key));
}

static json_t *set_beside(const json_t *result, const json_t *old) {
    json_t *keys = json_array();
    list_differences(keys, "", json_object_get(result, "config"), json_object_get(old, "config"));
    double now = result_number(result, "value"), then = result_number(old, "value");
    bool is_time = strcmp(result_text(result, "unit"), "seconds") == 0;
    return json_pack("{s:f, s:o, s:O?, s:O?, s:O?, s:b, s:o}", "median", then, "ratio",
                     text_json_number(is_time ? then / now : now / then), "commit",
                     json_object_get(json_object_get(old, "versions"), "commit"), "device_name",
                     json_object_get(old, "device_name"), "processors",
                     json_object_get(old, "processors"), "hardware_differs",
                     !share(result, old, "device_name") || !share(result, old, "processors"),
                     "work_differs", keys);
}

// Lower is more alike.
static int distance(const json_t *comparison) {
    return 2 * (json_array_size(json_object_get(comparison, "work_differs")) > 0) +
           json_is_true(json_object_get(comparison, "hardware_differs"));
}

// Of several results for the benchmark, the last of those that are most alike.
void bench_compare(json_t *result, const json_t *earlier) {
    if (!is_good(result)) return;
    json_t *best = NULL;
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        const json_t *old = json_array_get(earlier, i);
        if (!is_good(old) || !share(result, old, "name") || !share(result, old, "unit") ||
            !share(result, old, "workload") || !share(result, old, "ranks"))
            continue;
        json_t *comparison = set_beside(result, old);
        bool nearer = !best || distance(comparison) <= distance(best);
        json_decref(nearer ? best : comparison);
        if (nearer) best = comparison;
    }
    json_object_set_new(result, "earlier", best ? best : json_null());
}
