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

static void flatten(RunSummary *r, const char *prefix, json_t *tree) {
    const char *key;
    json_t *value;
    json_object_foreach (tree, key, value) {
        json_t *dotted = json_sprintf("%s%s%s", prefix, *prefix ? "." : "", key);
        const char *name = json_string_value(dotted);
        if (name && json_is_object(value)) flatten(r, name, value);
        else json_object_set_new(r->settings, name, identify(r->folder.text, value));
        json_decref(dotted);
    }
}

// `form` is for json_unpack, and says what the two keys must hold. The file may be missing.
static bool read_file(const RunSummary *r, json_t **tree, const char *name, const char *form,
                      const char *first, const char *second, Error *error) {
    Path path = path_join(r->folder.text, name);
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
    RunSummary *r = context;
    for (int i = 0; i < count; i++) json_array_append_new(r->names, text_json_string(names[i]));
    return !count || (r->columns = calloc((size_t)count, sizeof *r->columns)) ||
           FAIL_RUNTIME(error, "out of memory");
}

static void take_row(void *context, double steps, double seconds, const double *values) {
    RunSummary *r = context;
    r->rows++, r->steps = steps, r->seconds = seconds;
    series_add(&r->clock, steps, seconds, 0);
    for (size_t i = 0; i < json_array_size(r->names); i++)
        series_add(&r->columns[i], steps, seconds, values[i]);
}

static bool read_run(RunSummary **list, const char *folder, Error *error) {
    while (*list) list = &(*list)->next;
    RunSummary *r = *list = calloc(1, sizeof *r);
    if (!r) return FAIL_RUNTIME(error, "out of memory");
    r->folder = path_join("", folder);
    r->settings = json_object(), r->names = json_array();
    json_t *config = NULL;
    bool ok = read_file(r, &config, FILE_CONFIG, "{s:s, s:s}", "algo", "env", error) &&
              read_file(r, &r->status, FILE_STATUS, "{s:s, s:F}", "state", "steps", error) &&
              read_file(r, &r->profile, FILE_PROFILE, "{s:F, s:{}}", "seconds", "shares", error);
    r->seed = json_incref(json_object_get(config, "seed"));
    json_object_del(config, "seed");
    flatten(r, "", config);
    json_decref(config);
    if (!ok) return false;

    r->steps = json_number_value(json_object_get(r->status, "steps"));
    r->seconds = json_number_value(json_object_get(r->status, "seconds"));
    Error cause;
    if (!log_scan(folder, &(LogVisitor){r, take_heading, take_row, true}, &cause)) {
        error_set(error, cause.kind, "%s; mend the file, or move it away", cause.message);
        return false;
    }
    series_rate(&r->rate, &r->clock);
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
        RunSummary *r = list;
        list = r->next;
        run_summaries_release(r->repeats);
        json_decref(r->settings);
        json_decref(r->seed);
        json_decref(r->status);
        json_decref(r->profile);
        json_decref(r->names);
        free(r->columns);
        free(r);
    }
}

static int folded(char c) { return c == ' ' ? '_' : tolower((unsigned char)c); }

int column_compare(const char *a, const char *b) {
    while (*a && folded(*a) == folded(*b)) a++, b++;
    return folded(*a) - folded(*b);
}

const Series *run_summary_column(const RunSummary *r, const char *name) {
    for (size_t i = 0; i < json_array_size(r->names); i++)
        if (r->columns[i].count &&
            column_compare(name, json_string_value(json_array_get(r->names, i))) == 0)
            return &r->columns[i];
    return NULL;
}

double run_summary_return(const RunSummary *r) {
    const Series *series = run_summary_column(r, COLUMN_RETURN);
    const json_t *saved = json_object_get(r->status, COLUMN_RETURN);
    return series ? series->last : json_is_number(saved) ? json_number_value(saved) : NAN;
}

const char *run_summary_state(const RunSummary *r) {
    return r->status ? json_string_value(json_object_get(r->status, "state")) : "unknown";
}

const char *run_summary_failure(const RunSummary *r) {
    return json_string_value(json_object_get(r->status, "error"));
}

const char *run_summary_setting(const RunSummary *r, const char *key) {
    const char *text = json_string_value(json_object_get(r->settings, key));
    return text ? text : "";
}
