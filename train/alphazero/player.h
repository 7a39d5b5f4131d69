// Whatever decides moves for a batch of games: a tree search, a scripted player or a person.
#ifndef TRAIN_ALPHAZERO_PLAYER_H
#define TRAIN_ALPHAZERO_PLAYER_H

#include "kernels/search/tree.h"
#include "sim/game/game.h"

// A player's input. Both arrays are on the device.
typedef struct {
    const Position *positions;
    const float *observations; // of those positions
    Streams streams;           // the random streams of the first game
} Turn;

typedef struct {
    // Queues the work that fills the returned decisions. A failure is recorded in the queue.
    const Decision *(*decide)(void *self, const Turn *turn, Queue *queue);
    void *self;
} Player;

#endif
