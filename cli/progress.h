// Training's progress on standard error: a live bar on a terminal, plain lines elsewhere.
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "train/run.h"

typedef struct {
    bool terminal, drawn;
    Status first; // when this command began
    double next_line;
} Progress;

Progress progress_begin(const Run *run);
// `context` is the Progress.
void progress_show(void *context, const Run *run);
// Shows the final state and ends the bar's line.
void progress_end(Progress *progress, const Run *run);

#endif
