// The players that need no network.
#ifndef TRAIN_ALPHAZERO_SCRIPTED_PLAYER_H
#define TRAIN_ALPHAZERO_SCRIPTED_PLAYER_H

#include "train/alphazero/kernels/match_batch.h"
#include "train/alphazero/player.h"

#define MOST_DEPTH 32
#define SCRIPTED_PLAYER_NAMES                                                                      \
    "random, greedy or minimax:DEPTH, with a depth of 1 to " QUOTE(MOST_DEPTH)

// A zeroed struct means `random`.
typedef struct {
    int32_t depth;
    bool greedy;
} ScriptedPlayerName;

// In any letter case.
bool scripted_player_parse(const char *text, ScriptedPlayerName *name);

typedef struct {
    const Game *game;
    int64_t games;
    MoveChoice choice;
} ScriptedPlayer;

void scripted_player_plan(ScriptedPlayer *scripted, const Game *game, ScriptedPlayerName name,
                          int64_t games, Memory *memory);
// After the game is open.
Player scripted_as_player(ScriptedPlayer *scripted);

#endif
