// Whether a run suits a GPU. It follows from the settings and the hardware, and from no timing, so
// the same command always takes the same device.
#ifndef TRAIN_RUN_DEVICE_CHOICE_H
#define TRAIN_RUN_DEVICE_CHOICE_H

#include "train/run/run.h"

// For a run that `given` and `folder` configured, and that is planned on `device`. If `auto` took
// a GPU that would be the slower device, it plans the run again on a CPU with `threads` threads,
// and Device.reason says why.
bool run_move_if_slower(Run *run, const json_t *given, const char *folder, Device *device,
                        int threads, Error *error);

// For a trainer that is planned on a GPU: whether most of it
// has no environment to play, and `train --tune` could find it more.
bool trainer_leaves_gpu_idle(const Trainer *trainer);

#endif
