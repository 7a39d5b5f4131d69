#include "tools/report/run_summary.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/config.h"
#include "base/text.h"
#include "sim/env_config.h"
#include "train/run/folder.h"
#include "train/run/log.h"

// Different source files may be copied under one name, so runs are told apart by their contents.
static json_t *identify(const char *folder, json_t *value) {
    const char *text = json_string_value(value);
    bool copied = text && strncmp(text, ENV_FOLDER "/", sizeof ENV_FOLDER) == 0;
    Path path = path_join(folder, copied ? text : "");
    struct stat kind; // a device or a pipe may never end
    bool regular = copied && stat(path.text, &kind) == 0 && S_ISREG(kind.st_mode);
    FILE *file = regular ? fopen(path.text, "rbe") : NULL;
    if (!file) return json_incref(value);
    unsigned long checksum = 0;
    Bytef block[1 << 14];
    while (!feof(file) && !ferror(file))
        checksum = crc32_z(checksum, block, fread(block, 1, sizeof block, file));
    fclose(file);
    return json_sprintf("%s (checksum %08lx)", path_name(text), checksum);
}

static void flatten(RunSummary *d, const char *prefix, json_t *tree) {
    const char *key;
    json_t *value;
    json_object_foreach (tree, key, value) {
        json_t *dotted = json_sprintf("%s%s%s", prefix, *prefix ? "." : "", key);
        const char *name = json_string_value(dotted);
        if (name && json_is_object(value)) flatten(d, name, value);
        else json_object_set_new(d->settings, name, identify(d->folder.text, value));
        json_decref(dotted);
    }
}

// `form` is for json_unpack, and says what the two keys must hold. The file may be missing.
static bool read_file(const RunSummary *d, json_t **tree, const char *name, const char *form,
                      const char *first, const char *second, Error *error) {
    Path path = path_join(d->folder.text, name);
    if (!file_exists(path.text)) return true;
    Error cause;
    if ((*tree = config_read(path.text, &cause))) {
        if (json_unpack_ex(*tree, NULL, JSON_VALIDATE_ONLY, form, first, second) == 0) return true;
        error_set(&cause, ERROR_INPUT, "%s lacks a proper %s or %s", path.text, first, second);
    }
    return FAIL_INPUT(error, "%s; mend the file%s", cause.message,
                      strcmp(name, FILE_CONFIG) == 0 ? "" : ", or move it away");
}

static bool take_heading(void *context, char *const *names, int count, Error *error) {
    RunSummary *d = context;
    for (int i = 0; i < count; i++) json_array_append_new(d->names, text_json_string(names[i]));
    return !count || (d->columns = calloc((size_t)count, sizeof *d->columns)) ||
           FAIL_RUNTIME(error, "out of memory");
}

static void take_row(void *context, double steps, double seconds, const double *values) {
    RunSummary *d = context;
    d->rows++, d->steps = steps, d->seconds = seconds;
    series_add(&d->clock, steps, seconds, 0);
    for (size_t i = 0; i < json_array_size(d->names); i++)
        series_add(&d->columns[i], steps, seconds, values[i]);
}

static bool read_run(RunSummary **list, const char *folder, Error *error) {
    while (*list) list = &(*list)->next;
    RunSummary *d = *list = calloc(1, sizeof *d);
    if (!d) return FAIL_RUNTIME(error, "out of memory");
    d->folder = path_join("", folder);
    d->settings = json_object(), d->names = json_array();
    json_t *config = NULL;
    bool ok = read_file(d, &config, FILE_CONFIG, "{s:s, s:s}", "algo", "env", error) &&
              read_file(d, &d->status, FILE_STATUS, "{s:s, s:F}", "state", "steps", error) &&
              read_file(d, &d->profile, FILE_PROFILE, "{s:F, s:{}}", "seconds", "shares", error);
    d->seed = json_incref(json_object_get(config, "seed"));
    json_object_del(config, "seed");
    flatten(d, "", config);
    json_decref(config);
    if (!ok) return false;

    d->steps = json_number_value(json_object_get(d->status, "steps"));
    d->seconds = json_number_value(json_object_get(d->status, "seconds"));
    Error cause;
    if (!log_scan(folder, &(LogVisitor){d, take_heading, take_row, true}, &cause)) {
        error_set(error, cause.kind, "%s; mend the file, or move it away", cause.message);
        return false;
    }
    series_rate(&d->rate, &d->clock);
    return true;
}

static bool holds_run(const char *folder) {
    return file_exists(path_join(folder, FILE_CONFIG).text);
}

static int is_seed(const struct dirent *entry) { return strncmp(entry->d_name, "seed-", 5) == 0; }

// A seed that waits for its turn has no settings yet.
bool run_summaries_read(RunSummary **list, const char *folder, Error *error) {
    if (holds_run(folder) && !read_run(list, folder, error)) return false;
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_seed, versionsort);
    bool ok = count >= 0 || errno == ENOENT || errno == ENOTDIR ||
              FAIL_INPUT(error, "cannot read %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        Path inner = path_join(folder, entries[i]->d_name);
        if (ok && holds_run(inner.text)) ok = read_run(list, inner.text, error);
        else if (ok && folder_run_file(inner.text))
            ok = FAIL_INPUT(error, "%s has no " FILE_CONFIG "; put it back, or move the run away",
                            inner.text);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

void run_summaries_release(RunSummary *list) {
    while (list) {
        RunSummary *d = list;
        list = d->next;
        run_summaries_release(d->repeats);
        json_decref(d->settings);
        json_decref(d->seed);
        json_decref(d->status);
        json_decref(d->profile);
        json_decref(d->names);
        free(d->columns);
        free(d);
    }
}

static int folded(char c) { return c == ' ' ? '_' : tolower((unsigned char)c); }

int column_compare(const char *a, const char *b) {
    while (*a && folded(*a) == folded(*b)) a++, b++;
    return folded(*a) - folded(*b);
}

const Series *run_summary_column(const RunSummary *d, const char *name) {
    for (size_t i = 0; i < json_array_size(d->names); i++)
        if (d->columns[i].count &&
            column_compare(name, json_string_value(json_array_get(d->names, i))) == 0)
            return &d->columns[i];
    return NULL;
}

double run_summary_return(const RunSummary *d) {
    const Series *series = run_summary_column(d, COLUMN_RETURN);
    const json_t *saved = json_object_get(d->status, COLUMN_RETURN);
    return series ? series->last : json_is_number(saved) ? json_number_value(saved) : NAN;
}

const char *run_summary_state(const RunSummary *d) {
    return d->status ? json_string_value(json_object_get(d->status, "state")) : "unknown";
}

const char *run_summary_failure(const RunSummary *d) {
    return json_string_value(json_object_get(d->status, "error"));
}

const char *run_summary_setting(const RunSummary *d, const char *key) {
    const char *text = json_string_value(json_object_get(d->settings, key));
    return text ? text : "";
}
