// All that a report is about: groups of runs, and sweeps.
#ifndef TOOLS_REPORT_REPORT_INPUT_H
#define TOOLS_REPORT_REPORT_INPUT_H

#include "tools/report/run_summary.h"
#include "tools/report/trials.h"

enum { REPORT_INPUT_MAX_GROUPS = 256 };

// Runs whose settings differ only in the seed. Of those with one seed, the one with the most steps
// counts, and the others are its repeats.
typedef struct {
    RunSummary *runs;
    int count, repeat_count;
} SeedGroup;

// It starts as zeros, and can be released at any stage.
typedef struct {
    SeedGroup seed_groups[REPORT_INPUT_MAX_GROUPS];
    int seed_group_count, run_count;
    SweepSummary *sweeps;
    json_t *seen; // real paths, as keys
} ReportInput;

// A run, a folder of seeds, or a sweep with its best trial. What was added before is passed over.
bool report_input_add(ReportInput *report_input, const char *folder, Error *error);
void report_input_release(ReportInput *report_input);

// The keys of the settings in which some groups differ, or of those in which none do.
json_t *report_input_keys(const ReportInput *report_input, bool differing);
json_t *report_input_describe(const ReportInput *report_input);

// Its run's folder, or the one that holds its seeds, or else the first and a count.
Path seed_group_name(const SeedGroup *seed_group);

// Over the runs that have a return. The deviation has divisor n. It is NaN where the group has
// several runs, and yet no two seeds to compare.
typedef struct {
    double mean, deviation;
} SeedGroupReturn;

SeedGroupReturn seed_group_return(const SeedGroup *seed_group);

#endif
