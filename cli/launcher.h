// Runs a command's work in several processes: those that --gpus asks for, or a launcher's tasks.
#ifndef CLI_LAUNCHER_H
#define CLI_LAUNCHER_H

#include "cli/cli.h"
#include "multi_gpu/ranks.h"

#define GPUS_FLAG                                                                                  \
    { "--gpus", "N", "Use N of this machine's GPUs, or all, with a process for each" }
#define INDEPENDENT_FLAG                                                                           \
    { "--independent", NULL, "Under mpirun or srun, do not join the other tasks" }

// For ranks that train runs of their own, and may wait for each other for as long as those take.
#define NO_TIMEOUT 1e9

typedef struct {
    // Gives the exit status. `ranks` is NULL in a process that is alone.
    int (*work)(const Arguments *, Ranks *ranks, void *context, Error *);
    void *context;
    double timeout;
    int processes; // to fork, where neither --gpus nor a launcher decides; with 0 it works alone
} Launcher;

// Returns in the first process alone, with the status and the error of rank 0's work. Where the
// ranks have had to report a failure themselves, its message is empty.
int launcher_run(const Arguments *arguments, Launcher launcher, Error *error);

// Whether a launcher's tasks are to be joined.
bool launcher_is_external(const Arguments *arguments);

// The processes that would use every GPU that the device's name allows, or else `on_cpu`.
int launcher_devices(const Arguments *arguments, const char *fallback, int on_cpu);

#endif
