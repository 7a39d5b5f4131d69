// IMPALA's actors: a collector with weights and a queue of its own.
//
// A checkpoint holds no unrolls, which would take gigabytes. It holds what each round that the
// learner still needs began with, and a resumed run plays those rounds again.
#ifndef TRAIN_IMPALA_ACTORS_H
#define TRAIN_IMPALA_ACTORS_H

#include "train/impala/kernels/unrolls.h"
#include "train/policy/collector.h"

enum { SNAPSHOT_PARTS = 4 };

typedef struct {
    Policy policy; // the learner's, but for its parameters
    Collector collector;
    Queue queue;
    Blas blas;
    UnrollSchedule schedule;
    // The weights, the environments and their recurrent states: [rows][places][words].
    struct {
        uint32_t *kept, *live;
        int64_t rows, places;
        int32_t words;
    } snapshots[SNAPSHOT_PARTS];
} Actors;

void actors_plan(Actors *actors, Trainer *trainer, const Policy *policy, UnrollSchedule schedule,
                 int32_t steps);
bool actors_open(Actors *actors, Trainer *trainer, const Policy *policy, Error *error);
void actors_close(Actors *actors);

// Both prepare a round on `queue`. The first gives it these weights, and keeps its beginning. The
// second goes back to a beginning that was kept.
void actors_begin(const Actors *actors, const float *parameters, int64_t round, Queue *queue);
void actors_rewind(const Actors *actors, int64_t round, Queue *queue);

// The round is played after what `queue` has so far, and beside what it is given next.
void actors_play(Actors *actors, Queue *queue);
// What `queue` is given from now on comes after that round.
void actors_await(Actors *actors, Queue *queue);

#endif
