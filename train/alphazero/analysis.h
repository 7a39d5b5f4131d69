// A search of each position in a list.
#ifndef TRAIN_ALPHAZERO_ANALYSIS_H
#define TRAIN_ALPHAZERO_ANALYSIS_H

#include "sim/game/notation.h"
#include "train/alphazero/searcher.h"

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    const Game *game;
    const PositionList *list;
    int32_t batch;
    // On the device. `positions` holds all batches, and the other arrays hold one.
    Position *positions;
    MoveRequest *requests;
    float *observations;
    // On the host, for the latest batch.
    Decision *decisions;
    float *policies;
    int32_t *visits;
} Analysis;

// Sets `batch`, for which the searcher must be planned.
void analysis_plan(Analysis *analysis, const Game *game, const PositionList *list,
                   const Device *device, Memory *memory);
// Plays every position's moves. An illegal one is bad input, and the message gives its line.
bool analysis_open(Analysis *analysis, const char *file_name, Queue *queue, Error *error);
void analysis_close(Analysis *analysis);

// The batch that starts at this position.
bool analysis_search(Analysis *analysis, const Searcher *searcher, int64_t first, Queue *queue,
                     Error *error);

#endif
