#include "tests/emulator/checks/probe.h"

static bool copy(const Queue *queue, int32_t *to, const int32_t *from) {
    return !probe_launch(queue->stream, read_global, 1, 1, 0, (Probe){to, from, 0});
}

int probe_relay(Queue *first, bool second_follows, bool first_follows) {
    int32_t *notes = probe_pinned_memory((RELAY_ROUNDS + 2) * sizeof *notes);
    int32_t *counter = notes + RELAY_ROUNDS, *passed = counter + 1;
    Queue second;
    Error error;
    bool sound = queue_open_beside(&second, first, &error);
    for (int round = 0; round < RELAY_ROUNDS && sound; round++) {
        sound &= !probe_launch(first->stream, add_n, 1, 1, 0, (Probe){counter, NULL, 1});
        if (second_follows) queue_follow(&second, first);
        sound &= copy(&second, passed, counter);
        if (first_follows) queue_follow(first, &second);
        sound &= copy(first, notes + round, passed);
    }
    sound = sound && queue_wait(first, &error) && queue_wait(&second, &error);
    int right = 0;
    for (int round = 0; round < RELAY_ROUNDS; round++) right += notes[round] == round + 1;
    queue_close(&second);
    return !cudaFreeHost(notes) && sound ? right : -1;
}
