// A sweep's folder, as a report shows it. Reading one changes nothing there and starts no trial, so
// it needs none of the files that the sweep was started with.
#ifndef TOOLS_REPORT_TRIALS_H
#define TOOLS_REPORT_TRIALS_H

#include "tools/report/curve.h"
#include "train/sweep/study.h"

enum { TRIALS_DRAWN = 60, TRIAL_POINTS = 48 };

typedef struct {
    const Trial *trial;
    int32_t number;
} Ranked;

typedef struct {
    Ranked of;
    CurvePoint points[TRIAL_POINTS]; // its mean return against steps
    int count;
} DrawnTrial;

// It starts as zeros.
typedef struct SweepSummary {
    SweepPlan plan;
    Study study;
    int32_t best;    // or -1
    Ranked *ranking; // those that have started: complete, pruned, running, failed, each by score
    int32_t started;
    DrawnTrial drawn[TRIALS_DRAWN]; // evenly through the ranking, from the best
    int drawn_count;
    struct SweepSummary *next; // in a list
} SweepSummary;

bool trials_read(SweepSummary *trials, const char *folder, Error *error);
void trials_release(SweepSummary *trials);

// Of a trial's run, or of all its seeds.
Path trials_folder(const SweepSummary *trials, int32_t number);

#endif
