// Runs whose iterations are queued together: one on a stream of its own, or several that share
// their launches.
#ifndef TRAIN_CREW_H
#define TRAIN_CREW_H

#include "kernels/device/convoy.h"
#include "train/run.h"

// It starts as zeros, and can be closed at any stage.
typedef struct {
    Run **runs;
    Tape **tapes; // NULL for a run that cannot share
    int32_t count;
    Convoy *convoy; // of the present runs, once they have flown together
    bool flying;    // an iteration is queued, and has not been received
} Crew;

// Writes down a started run's iteration. Gives NULL in *tape if it cannot be shared; the caller
// frees it.
bool crew_tape(Run *run, Tape **tape, Error *error);
bool crew_accepts(const Crew *crew, const Run *run, const Tape *tape);
// The crew takes the tape over.
bool crew_add(Crew *crew, Run *run, Tape *tape, Error *error);
// Not while it flies. The last run takes the place.
void crew_remove(Crew *crew, int32_t index);
void crew_close(Crew *crew);

// Queues an iteration of every run.
bool crew_fly(Crew *crew, Error *error);
bool crew_has_landed(Crew *crew);
// Waits for it. Then each run's report is in its first mailbox.
bool crew_land(Crew *crew, Error *error);

#endif
