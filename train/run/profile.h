// What `train --profile` finds: each phase's time, the bottleneck, and a timeline.
#ifndef TRAIN_RUN_PROFILE_H
#define TRAIN_RUN_PROFILE_H

#include "kernels/device/phase.h"
#include "train/run/trainer.h"

typedef struct {
    double seconds;        // from the first iteration's start to the last one's end
    double phases[PHASES]; // seconds, over both queues; they overlap on a GPU
    Phase bottleneck;
} Profile;

// `timers` are those of the trainer's queue and of the algorithm's second queue. With `overlapping`
// they ran concurrently, so only the busier can be the bottleneck.
Profile profile_summarise(const PhaseTimer *timers, bool overlapping);

// What a user can change to shorten a phase.
const char *profile_advice(const Trainer *trainer, Phase phase);
json_t *profile_describe(const Profile *profile, const Trainer *trainer);

// Discards the timing marks so far.
void profile_begin(Trainer *trainer);
// Reads the marks, and writes the summary and the timeline into the folder, unless that is NULL.
bool profile_save(Profile *profile, Trainer *trainer, const char *folder, Error *error);

#endif
