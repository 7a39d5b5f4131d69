// Tells from the environment whether a launcher started this process as one of several.
#include <limits.h>
#include <stdlib.h>

#include "base/common.h"
#include "multi_gpu/ranks.h"

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    long number = text ? strtol(text, NULL, 10) : 0;
    return (int)MAX(MIN(number, INT_MAX), 0);
}

// The innermost launcher comes first: mpirun may run inside a step of Slurm's.
int ranks_launched(void) {
    const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (int i = 0; i < COUNT_OF(variables); i++)
        if (number_in(variables[i])) return number_in(variables[i]);
    // A batch script has SLURM_NTASKS too, though it is one process: number 0, and in no step.
    bool is_env = getenv("SLURM_STEP_ID") || number_in("SLURM_PROCID") > 0;
    return is_env ? MAX(number_in("SLURM_NTASKS"), 1) : 1;
}
