// All that a report is about: groups of runs, and sweeps.
#ifndef TRAIN_REPORT_SURVEY_H
#define TRAIN_REPORT_SURVEY_H

#include "train/report/dossier.h"
#include "train/report/trials.h"

enum { SURVEY_MAX_GROUPS = 256 };

// Runs whose settings differ only in the seed. Of those with one seed, the one with the most steps
// counts, and the others are its repeats.
typedef struct {
    Dossier *runs;
    int count, repeat_count;
} Cohort;

// It starts as zeros, and can be released at any stage.
typedef struct {
    Cohort cohorts[SURVEY_MAX_GROUPS];
    int cohort_count, run_count;
    Trials *sweeps;
    json_t *seen; // real paths, as keys
} Survey;

// A run, a folder of seeds, or a sweep with its best trial. What was added before is passed over.
bool survey_add(Survey *survey, const char *folder, Error *error);
void survey_release(Survey *survey);

// The keys of the settings in which some groups differ, or of those in which none do.
json_t *survey_keys(const Survey *survey, bool differing);
json_t *survey_describe(const Survey *survey);

// Its run's folder, or the one that holds its seeds, or else the first and a count.
Path cohort_name(const Cohort *cohort);

// Over the runs that have a return. The deviation has divisor n. It is NaN where the group has
// several runs, and yet no two seeds to compare.
typedef struct {
    double mean, deviation;
} CohortReturn;

CohortReturn cohort_return(const Cohort *cohort);

#endif
