// Whether a run suits a GPU. It follows from the settings and the hardware, and from no timing, so
// the same command always takes the same device.
#ifndef TRAIN_RUN_DEVICE_CHOICE_H
#define TRAIN_RUN_DEVICE_CHOICE_H

#include "train/run/trainer.h"

// Both take a trainer that is planned on a GPU.

// Whether `threads` CPU threads should be faster, where 0 means every core. If so, `why` says why.
bool trainer_prefers_cpu(const Trainer *trainer, int threads, Error *why);
// Whether most of the GPU has no environment to play, and `train --tune` could find it more.
bool trainer_leaves_gpu_idle(const Trainer *trainer);

#endif
