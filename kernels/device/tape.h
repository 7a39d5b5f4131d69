// Launches that were written down and not made, so that those of many runs can be made together.
#ifndef KERNELS_DEVICE_TAPE_H
#define KERNELS_DEVICE_TAPE_H

#include "kernels/device/device.h"

enum { TAPE_LAUNCHES = 48, TAPE_PASSAGES = 16, TAPE_BYTES = 24 << 10 };

typedef struct {
    const Kernel *kernel;
    Grid grid;
    size_t args; // their offset in the tape
} TapedLaunch;

// The launches from the end of the passage before, made so many times over.
typedef struct {
    int end;
    int64_t repeats;
} Passage;

// It starts as zeros. A queue writes to it for as long as Queue.tape is set.
struct Tape {
    Queue *queue; // that wrote it. On a CPU, a crash is that one's failure.
    TapedLaunch launches[TAPE_LAUNCHES];
    Passage passages[TAPE_PASSAGES];
    int launch_count, passage_count;
    size_t bytes;
    _Alignas(16) uint8_t args[TAPE_BYTES];
};

// If there is no room, the queue fails.
void tape_add(Queue *queue, const Kernel *kernel, Grid grid, const void *args);
void tape_end_passage(Queue *queue, int64_t repeats);

static inline int passage_start(const Tape *tape, int passage) {
    return passage ? tape->passages[passage - 1].end : 0;
}

// Whether they differ only in their arguments. Kernels go by name, since each run loads its own
// copy of a user's file.
bool tapes_match(const Tape *a, const Tape *b);

#endif
