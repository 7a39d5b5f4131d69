// A run's rows of metrics, in progress.csv and in an event file for TensorBoard.
#ifndef TRAIN_RUN_LOG_H
#define TRAIN_RUN_LOG_H

#include "base/file.h"
#include "kernels/rl/report.h"

enum { LOG_COLUMNS = REPORT_METRICS + 16 };

// Both files have the columns steps, seconds, and then `names`.
typedef struct {
    const char *names[LOG_COLUMNS];
    int count;
    Path table_path, events_path;
    FILE *table, *events;
    double origin; // the time of day at 0 seconds of training
} Log;

// Receives a table, whatever its columns. `names` are the columns other than steps and seconds, and
// last only as long as the call. A row has a value for each: NaN where the cell is empty.
typedef struct {
    void *context;
    bool (*heading)(void *context, char *const *names, int count, Error *error);
    void (*row)(void *context, double steps, double seconds, const double *values);
    bool skips_notes; // passes over a few lines above the heading, and columns of words
} LogVisitor;

// A folder without a table, or with an empty one, has nothing to visit.
bool log_scan(const char *folder, const LogVisitor *visitor, Error *error);

// Once `names` is set. Checks the folder's table, and changes nothing there. Its rows up to `steps`
// are written to `copy`, unless that is NULL; *seconds is the last one's.
bool log_read(const Log *log, const char *folder, int64_t steps, Log *copy, double *seconds,
              Error *error);

// Starts both files anew, with the table's rows up to `steps`. The run has trained for `seconds`.
bool log_open(Log *log, const char *folder, int64_t steps, double seconds, Error *error);
// NaN leaves a cell empty.
void log_write(Log *log, int64_t steps, double seconds, const double *values);
// With `durable`, the table's rows survive a power cut. A file that has been removed or replaced
// meanwhile is put back.
bool log_flush(Log *log, bool durable, Error *error);
void log_close(Log *log);

#endif
