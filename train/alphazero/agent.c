#include "train/alphazero/agent.h"

#include "train/alphazero/alphazero.h"
#include "train/alphazero/network.h"

static const AlphaZero *alphazero_of(const Trainer *trainer) { return trainer->state; }

const Game *agent_host_game(const Trainer *host) { return &alphazero_of(host)->game; }

int32_t agent_host_opening(const Trainer *host) {
    return alphazero_of(host)->options.opening_plies;
}

void agent_plan(LoadedAgent *a, int32_t games, Trainer *host) {
    const AlphaZeroOptions *o = &alphazero_of(&a->trainer)->options;
    MEMORY_ADD(&host->memory, a->parameters, o->net.size);
    searcher_plan(&a->searcher, &alphazero_of(host)->game, &o->net, alphazero_search(o, false),
                  games, host);
}

bool agent_open(LoadedAgent *a, Trainer *host, Error *error) {
    const Weights weights = {a->searcher.pass.net, a->parameters, &a->trainer, &host->queue};
    if (!network_load(weights, a->policy.text, error)) return false;
    searcher_open(&a->searcher, host);
    searcher_load(&a->searcher, a->parameters, &host->queue);
    return true;
}

void agent_close(LoadedAgent *a, Trainer *host) {
    Error ignored;
    if (host->queue.device) queue_wait(&host->queue, &ignored);
    searcher_close(&a->searcher, &host->queue);
    if (&a->trainer != host) trainer_close(&a->trainer);
}
