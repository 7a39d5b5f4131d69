// What a run's folder tells of it. Reading one compiles nothing, and takes no lock.
#ifndef TOOLS_REPORT_RUN_SUMMARY_H
#define TOOLS_REPORT_RUN_SUMMARY_H

#include "base/file.h"
#include "tools/report/series.h"

#define COLUMN_RETURN "mean_return"

typedef struct RunSummary {
    Path folder;
    json_t *settings; // by dotted key, without the seed
    json_t *seed;
    json_t *status, *profile; // NULL without the file
    int64_t rows;
    double steps, seconds; // of the last row, or else of the status
    json_t *names;         // of the columns other than steps and seconds
    Series *columns;
    Series clock, rate;
    struct RunSummary *repeats; // a list of other runs with its settings and seed, which it owns
    struct RunSummary *next;    // in a list
} RunSummary;

// Appends to a list the folder's run, and the runs in its seed-<n>/. It may have neither.
bool run_summaries_read(RunSummary **list, const char *folder, Error *error);
void run_summaries_release(RunSummary *list);

// As strcmp, but "Mean Return" is mean_return.
int column_compare(const char *a, const char *b);
// NULL if it has no value.
const Series *run_summary_column(const RunSummary *run_summary, const char *name);
double run_summary_return(const RunSummary *run_summary); // the latest, or NaN

const char *run_summary_state(const RunSummary *run_summary);
const char *run_summary_failure(const RunSummary *run_summary); // or NULL
const char *run_summary_setting(const RunSummary *run_summary,
                                const char *key); // empty unless it is text

#endif
