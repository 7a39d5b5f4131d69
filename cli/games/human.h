// A person who plays a board game in the terminal, on standard error and standard input.
#ifndef CLI_GAMES_HUMAN_H
#define CLI_GAMES_HUMAN_H

#include "sim/game/notation.h"
#include "train/alphazero/player.h"

// Serves for either side or both, in one game at a time. It starts as zeros.
typedef struct {
    const Game *game;
    Queue *queue;
    Decision *decision; // on the device: for the pair's idle game, and its active one
    LineReader lines;
    // Of the position that was shown last.
    const Position *shown; // on the device
    Position position;
    float *obs;
} Human;

void human_plan(Human *human, const Game *game, Queue *queue, Memory *memory);
bool human_open(Human *human, Error *error);
void human_close(Human *human);

// The `watch` of its MatchConfig: takes a Human, and prints the latest move and the board.
bool human_watch(void *human, int64_t game, const Position *position, const float *obs,
                 Error *error);
Player human_as_player(Human *human);

#endif
