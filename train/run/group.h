// Runs whose iterations are queued together: one on a stream of its own, or several that share
// their launches.
#ifndef TRAIN_RUN_GROUP_H
#define TRAIN_RUN_GROUP_H

#include "kernels/device/multirun/batched_launch.h"
#include "train/run/run.h"

// It starts as zeros, and can be closed at any stage.
typedef struct {
    Run **runs;
    LaunchList **launch_lists; // NULL for a run that cannot share
    int32_t count;
    BatchedLaunch *batched_launch; // of the present runs, once they have flown together
    bool in_flight;                // an iteration is queued, and has not been received
} RunGroup;

// Writes down a started run's iteration. Gives NULL in *tape if it cannot be shared; the caller
// frees it.
bool run_record_launches(Run *run, LaunchList **launch_list, Error *error);
bool run_group_accepts(const RunGroup *group, const Run *run, const LaunchList *launch_list);
// The crew takes the tape over.
bool run_group_add(RunGroup *group, Run *run, LaunchList *launch_list, Error *error);
// Not while it flies. The last run takes the place.
void run_group_remove(RunGroup *group, int32_t index);
void run_group_close(RunGroup *group);

// Queues an iteration of every run.
bool run_group_launch(RunGroup *group, Error *error);
bool run_group_is_done(RunGroup *group);
// Waits for it. Then each run's report is in its first mailbox.
bool run_group_wait(RunGroup *group, Error *error);

#endif
