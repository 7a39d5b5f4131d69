#include "sim/lab/family.h"

#include <string.h>

#include "sim/lab/state.h"

static bool choose_level(Task *task, const char *prefix, bool preprocesses, Error *error) {
    (void)prefix, (void)preprocesses, (void)error;
    LabOptions *options = task->options;
    options->level = strcmp(task->registration->id, LAB_ARENA_ID) == 0 ? LAB_ARENA : LAB_PUZZLE;
    task->earliest_cut = lab_steps(options);
    return true;
}

const Family lab_family = {.open = choose_level, .scores_sampled = true, .clips_rewards = true};
