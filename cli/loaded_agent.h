// A run of AlphaZero, made ready to search, for `match` and `analyse`.
#ifndef CLI_LOADED_AGENT_H
#define CLI_LOADED_AGENT_H

#include "cli/saved.h"
#include "train/alphazero/alphazero.h"

// It starts as zeros, must not move, and can be closed at any stage, before its host.
typedef struct {
    Trainer trainer; // only configured, unless it is the host
    Path policy;
    float *parameters;
    Searcher searcher;
} LoadedAgent;

static inline AlphaZero *alphazero_of(const Trainer *trainer) { return trainer->state; }

// Takes --policy and the assignments.
bool agent_configure(LoadedAgent *agent, const char *folder, const Arguments *arguments,
                     Error *error);
// The host is a trainer of the same game, planned for no purpose, whose memory and queue all share.
void agent_plan(LoadedAgent *agent, int32_t games, Trainer *host);
bool agent_open(LoadedAgent *agent, Trainer *host, Error *error);
void agent_close(LoadedAgent *agent, Trainer *host);

#endif
