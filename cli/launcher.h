// Runs a command's work in several processes: those that --gpus asks for, or a launcher's tasks.
#ifndef CLI_LAUNCHER_H
#define CLI_LAUNCHER_H

#include "cli/cli.h"
#include "multi_gpu/ranks.h"

#define GPUS_FLAG                                                                                  \
    { "--gpus", "N", "Use N of this machine's GPUs, or all, with a process for each" }
#define INDEPENDENT_FLAG                                                                           \
    { "--independent", NULL, "Under mpirun or srun, do not join the other tasks" }

// For ranks that train independent runs, and may wait for each other for as long as those take.
#define NO_TIMEOUT 1e9

typedef struct {
    // Returns the exit status. `ranks` is NULL in a single process.
    int (*work)(const Arguments *, Ranks *ranks, void *context, Error *);
    void *context;
    double timeout;
    int processes; // to fork, where neither --gpus nor a launcher decides; with 0 it works alone
} Launcher;

// Returns only in the original process, with rank 0's status and error. If the ranks have already
// reported a failure themselves, the error's message is empty.
int launcher_run(const Arguments *arguments, Launcher launcher, Error *error);

// Whether this process is one of the ranks of an external launcher, such as mpirun.
bool launcher_is_external(const Arguments *arguments);

// One process for each GPU that the device's name allows, or else `on_cpu`.
int launcher_devices(const Arguments *arguments, const char *fallback, int on_cpu);

#endif
