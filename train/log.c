#include "train/log.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/events.h"
#include "train/folder.h"

enum { LINE_BYTES = 4096 };

typedef struct {
    char text[LINE_BYTES];
} Line;

static Line header_of(const Log *log) {
    Line line = {"steps,seconds"};
    for (int i = 0; i < log->count; i++) {
        size_t used = strlen(line.text);
        snprintf(line.text + used, sizeof line.text - used, ",%s", log->names[i]);
    }
    return line;
}

static void write_row(const Log *log, FILE *table, int64_t steps, double seconds,
                      const double *values) {
    fprintf(table, "%lld,%.4f", (long long)steps, seconds);
    for (int i = 0; i < log->count; i++) {
        if (isnan(values[i])) fputc(',', table);
        else if (values[i] == rint(values[i]) && fabs(values[i]) < 1e18)
            fprintf(table, ",%.0f", values[i]);
        else fprintf(table, ",%.7g", values[i]);
    }
    fputc('\n', table);
}

void log_write(Log *log, int64_t steps, double seconds, const double *values) {
    write_row(log, log->table, steps, seconds, values);
    events_write_scalars(log->events, log->origin + seconds, steps, log->names, values, log->count);
}

typedef struct {
    int64_t steps;
    double seconds, values[LOG_COLUMNS];
} Row;

static bool parse_row(const Log *log, char *line, Row *row) {
    char *end;
    row->steps = strtoll(line, &end, 10);
    if (end == line || *end != ',') return false;
    row->seconds = strtod(end + 1, &end);
    for (int i = 0; i < log->count; i++) {
        if (*end != ',') return false;
        char *cell = end + 1;
        row->values[i] = strtod(cell, &end);
        if (end == cell) row->values[i] = NAN;
    }
    return *end == '\0';
}

// Visits the table's rows up to `steps`, and writes each to `copy` unless that is NULL.
static bool read_rows(const Log *log, FILE *file, const char *path, int64_t steps, Log *copy,
                      double *seconds, Error *error) {
    Line line;
    bool has_header = false;
    for (int number = 1; fgets(line.text, sizeof line.text, file); number++) {
        // A line with no end was cut short by a crash, after the last checkpoint.
        bool whole = strchr(line.text, '\n') != NULL;
        line.text[strcspn(line.text, "\r\n")] = '\0';
        char *text = line.text + (strncmp(line.text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        if (text[strspn(text, ", ")] == '\0') continue;
        Row row;
        if (has_header ? !parse_row(log, text, &row) : strcmp(text, header_of(log).text) != 0)
            return (!whole && feof(file)) ||
                   FAIL_INPUT(
                       error,
                       "%s: line %d is not as hotloop wrote it, so rows cannot be added; put "
                       "the original back, or move the file away to start a new one",
                       path, number);
        if (has_header && row.steps > steps) break;
        if (has_header) *seconds = row.seconds;
        if (has_header && copy) log_write(copy, row.steps, row.seconds, row.values);
        has_header = true;
    }
    return !ferror(file) || FAIL_INPUT(error, "cannot read %s: %s", path, strerror(errno));
}

static bool visit_table(const Log *log, const char *folder, int64_t steps, Log *copy,
                        double *seconds, Error *error) {
    Path path = path_join(folder, FILE_PROGRESS);
    *seconds = 0;
    FILE *file = fopen(path.text, "r");
    if (!file)
        return errno == ENOENT ||
               FAIL_INPUT(error, "cannot read %s: %s", path.text, strerror(errno));
    bool ok = read_rows(log, file, path.text, steps, copy, seconds, error);
    fclose(file);
    return ok;
}

bool log_survey(const Log *log, const char *folder, int64_t steps, double *seconds, Error *error) {
    return visit_table(log, folder, steps, NULL, seconds, error);
}

static void remove_other_events(const char *folder, const char *kept) {
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (fnmatch("events.out.tfevents.*.hotloop", entry->d_name, 0) == 0 &&
            strcmp(entry->d_name, kept) != 0)
            unlink(path_join(folder, entry->d_name).text);
    if (entries) closedir(entries);
}

// The event file is written anew from the table, so the two cannot disagree after a crash.
static bool rewrite(Log *log, const char *folder, int64_t steps, Error *error) {
    Replacement table, events;
    if (!replacement_open(&table, log->table_path.text, error)) return false;
    if (!replacement_open(&events, log->events_path.text, error)) {
        replacement_abandon(&table);
        return false;
    }
    Log copy = *log;
    copy.table = table.stream;
    copy.events = events.stream;
    fprintf(copy.table, "%s\n", header_of(log).text);
    events_write_version(copy.events, log->origin);
    double seconds;
    bool ok =
        visit_table(log, folder, steps, &copy, &seconds, error) && log_flush(&copy, false, error);
    if (ok) ok = replacement_finish(&table, true, error);
    else replacement_abandon(&table);
    if (ok) return replacement_finish(&events, false, error);
    replacement_abandon(&events);
    return false;
}

static bool append_to(FILE **file, const Path *path, Error *error) {
    return (*file = fopen(path->text, "a")) ||
           FAIL_RUNTIME(error, "cannot write %s: %s", path->text, strerror(errno));
}

bool log_open(Log *log, const char *folder, int64_t steps, Error *error) {
    double seconds;
    if (!log_survey(log, folder, steps, &seconds, error)) return false;
    time_t now = time(NULL);
    char name[64];
    snprintf(name, sizeof name, "events.out.tfevents.%lld.hotloop", (long long)now);
    log->origin = (double)now - seconds;
    log->table_path = path_join(folder, FILE_PROGRESS);
    log->events_path = path_join(folder, name);
    if (!rewrite(log, folder, steps, error)) return false;
    remove_other_events(folder, name);
    return append_to(&log->table, &log->table_path, error) &&
           append_to(&log->events, &log->events_path, error);
}

static bool flush(FILE *file, const Path *path, bool durable, Error *error) {
    errno = 0;
    return (fflush(file) == 0 && !ferror(file) && (!durable || fdatasync(fileno(file)) == 0)) ||
           FAIL_RUNTIME(error, "cannot write %s: %s; make room, then continue with --resume",
                        path->text, errno ? strerror(errno) : "an earlier write failed");
}

bool log_flush(Log *log, bool durable, Error *error) {
    return flush(log->table, &log->table_path, durable, error) &&
           flush(log->events, &log->events_path, false, error);
}

void log_close(Log *log) {
    if (log->table) fclose(log->table);
    if (log->events) fclose(log->events);
    log->table = log->events = NULL;
}
