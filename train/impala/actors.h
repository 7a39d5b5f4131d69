// IMPALA's actors: a collector with weights and a queue of its own.
//
// A checkpoint holds no unrolls, which would take gigabytes. It holds a snapshot from the start of
// each round that the learner still needs, and a resumed run plays those rounds again.
#ifndef TRAIN_IMPALA_ACTORS_H
#define TRAIN_IMPALA_ACTORS_H

#include "train/impala/kernels/unrolls.h"
#include "train/policy/collector.h"

enum { SNAPSHOT_PARTS = 4 };

typedef struct {
    Policy policy; // the learner's, with its own copy of the parameters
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

// Both prepare a round on `queue`. actors_begin copies in these weights and takes a snapshot.
// actors_rewind restores an earlier round's snapshot.
void actors_begin(const Actors *actors, const float *parameters, int64_t round, Queue *queue);
void actors_rewind(const Actors *actors, int64_t round, Queue *queue);

// The round starts after the work already in `queue`, and overlaps with work added later.
void actors_play(Actors *actors, Queue *queue);
// Makes work that is added to `queue` from now on wait for that round.
void actors_await(Actors *actors, Queue *queue);

#endif
