// Whatever decides moves for a batch of games: a search, a script or a person.
#ifndef TRAIN_ALPHAZERO_PLAYER_H
#define TRAIN_ALPHAZERO_PLAYER_H

#include "kernels/search/tree.h"
#include "sim/game/game.h"

// What a player is shown. Both arrays are on the device.
typedef struct {
    const Position *positions;
    const float *observations; // of them
    Streams streams;           // of the first
} Turn;

typedef struct {
    // Queues the work that fills the decisions which it gives. A failure sticks to the queue.
    const Decision *(*decide)(void *self, const Turn *turn, Queue *queue);
    void *self;
} Player;

#endif
