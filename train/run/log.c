#include "train/run/log.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/events.h"
#include "train/run/folder.h"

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

// Removes the other event files, including half-written ones, which TensorBoard would read.
static void remove_other_events(const char *folder, const char *kept) {
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (fnmatch("events.out.tfevents.*.hotloop*", entry->d_name, 0) == 0 &&
            strcmp(entry->d_name, kept) != 0)
            unlink(path_join(folder, entry->d_name).text);
    if (entries) closedir(entries);
}

// If only an earlier write failed, its errno is lost; a full disk is the likely transient cause.
static bool flush(FILE *file, const Path *path, bool durable, Error *error) {
    errno = ENOSPC;
    return (fflush(file) == 0 && !ferror(file) && (!durable || file_synchronise(fileno(file)))) ||
           file_fail_writing(path->text, errno, error);
}

static bool flush_both(const Log *log, bool durable, Error *error) {
    return flush(log->table, &log->table_path, durable, error) &&
           flush(log->events, &log->events_path, false, error);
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
    fputs("steps,seconds", copy.table);
    for (int i = 0; i < log->count; i++) fprintf(copy.table, ",%s", log->names[i]);
    fputc('\n', copy.table);
    events_write_version(copy.events, log->origin);
    double seconds;
    bool ok =
        log_read(log, folder, steps, &copy, &seconds, error) && flush_both(&copy, false, error);
    if (ok) ok = replacement_finish(&table, true, error);
    else replacement_abandon(&table);
    if (ok) return replacement_finish(&events, false, error);
    replacement_abandon(&events);
    return false;
}

static bool append_to(FILE **file, const Path *path, Error *error) {
    return (*file = fopen(path->text, "ae")) || file_fail_writing(path->text, errno, error);
}

bool log_open(Log *log, const char *folder, int64_t steps, double seconds, Error *error) {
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

// A file that has replaced ours is kept under another name, unless it is only an earlier copy.
static void keep_edits(const Path *path, const char *own, size_t size) {
    size_t their_size = 0;
    char *theirs = file_read(path->text, size, &their_size, &(Error){0});
    bool is_copy = theirs && memcmp(theirs, own, their_size) == 0;
    free(theirs);
    for (int number = 1; !is_copy && file_exists(path->text); number++) {
        char name[32];
        snprintf(name, sizeof name, "edited-%d.csv", number);
        Path aside = path_join(path_folder(path->text).text, name);
        if (!file_exists(aside.text) && rename(path->text, aside.text) != 0) return;
    }
}

// An editor saves by renaming a new file over the old one, which is still open here and whole.
static bool restore(FILE **file, const Path *path, bool edited, Error *error) {
    Path open = path_of_descriptor(fileno(*file));
    if (file_is_same(open.text, path->text)) return true;
    size_t size;
    char *own = file_read(open.text, PTRDIFF_MAX, &size, error);
    if (own && edited) keep_edits(path, own, size);
    FILE *again;
    bool ok =
        own && file_replace(path->text, own, size, true, error) && append_to(&again, path, error);
    free(own);
    if (ok) fclose(*file), *file = again;
    return ok;
}

bool log_flush(Log *log, bool durable, Error *error) {
    return flush_both(log, durable, error) && restore(&log->table, &log->table_path, true, error) &&
           restore(&log->events, &log->events_path, false, error);
}

void log_close(Log *log) {
    if (log->table) fclose(log->table);
    if (log->events) fclose(log->events);
    log->table = log->events = NULL;
}
