// Takes the place of mpi.c in a build without MPI.
#include "multi_gpu/ranks.h"

Ranks *ranks_join(const RankSettings *settings, Error *error) {
    (void)settings;
    error_set(error, ERROR_INPUT,
              "this is one of %d tasks, but it was built without MPI, so each would do the whole "
              "work; rebuild with MPI, start one task with --gpus, or give --independent if you "
              "mean that",
              ranks_launched());
    return NULL;
}
