// A run of AlphaZero, made ready to search, for `match` and `analyse`.
#ifndef TRAIN_ALPHAZERO_AGENT_H
#define TRAIN_ALPHAZERO_AGENT_H

#include "base/file.h"
#include "train/alphazero/match.h"
#include "train/alphazero/searcher.h"

// It starts as zeros, must not move, and can be closed at any stage, before its host.
typedef struct {
    Trainer trainer; // only configured, unless it is the host
    Path policy;
    float *parameters;
    Searcher searcher;
} LoadedAgent;

// The host is a trainer of the same game, whose memory and queue all agents share. Its mode is
// zeros.
const Game *agent_host_game(const Trainer *host);
int32_t agent_host_opening(const Trainer *host); // opening_plies

// Once its trainer is configured and `policy` is set.
void agent_plan(LoadedAgent *agent, int32_t games, Trainer *host);
bool agent_open(LoadedAgent *agent, Trainer *host, Error *error);
void agent_close(LoadedAgent *agent, Trainer *host);

#endif
