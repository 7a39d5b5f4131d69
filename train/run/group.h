// A group of runs whose iterations are queued together: either one run on its own stream, or
// several that go through a batched launch.
#ifndef TRAIN_RUN_GROUP_H
#define TRAIN_RUN_GROUP_H

#include "kernels/device/multirun/batched_launch.h"
#include "train/run/run.h"

// It starts as zeros, and can be closed at any stage.
typedef struct {
    Run **runs;
    LaunchList **launch_lists; // NULL for a run that cannot be batched
    int32_t count;
    BatchedLaunch *batched_launch; // opened at the first launch; closed when the runs change
    bool in_flight;                // an iteration is queued, and has not been received
} RunGroup;

// Records a started run's iteration into *launch_list, which the caller frees. It is NULL if the
// run cannot be batched.
bool run_record_launches(Run *run, LaunchList **launch_list, Error *error);
bool run_group_accepts(const RunGroup *group, const Run *run, const LaunchList *launch_list);
// The group takes ownership of the launch list.
bool run_group_add(RunGroup *group, Run *run, LaunchList *launch_list, Error *error);
// Not while an iteration is in flight. The last run moves to `index`.
void run_group_remove(RunGroup *group, int32_t index);
void run_group_close(RunGroup *group);

// Queues an iteration of every run.
bool run_group_launch(RunGroup *group, Error *error);
bool run_group_is_done(RunGroup *group);
// Waits for the iteration. Then each run's report is in its readbacks[0].host.
bool run_group_wait(RunGroup *group, Error *error);

#endif
