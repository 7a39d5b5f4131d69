#include "train/alphazero/agent.h"

#include "train/alphazero/alphazero.h"
#include "train/alphazero/network.h"

static const AlphaZero *alphazero_of(const Trainer *trainer) { return trainer->state; }

const Game *agent_host_game(const Trainer *host) { return &alphazero_of(host)->game; }

int32_t agent_host_opening(const Trainer *host) {
    return alphazero_of(host)->options.opening_plies;
}

void agent_plan(LoadedAgent *e, int32_t games, Trainer *host) {
    const AlphaZeroOptions *o = &alphazero_of(&e->trainer)->options;
    MEMORY_ADD(&host->memory, e->parameters, o->net.size);
    searcher_plan(&e->searcher, &alphazero_of(host)->game, &o->net, alphazero_search(o, false),
                  games, host);
}

bool agent_open(LoadedAgent *e, Trainer *host, Error *error) {
    const Weights weights = {e->searcher.pass.net, e->parameters, &e->trainer, &host->queue};
    if (!network_load(weights, e->policy.text, error)) return false;
    searcher_open(&e->searcher, host);
    searcher_load(&e->searcher, e->parameters, &host->queue);
    return true;
}

void agent_close(LoadedAgent *e, Trainer *host) {
    Error ignored;
    if (host->queue.device) queue_wait(&host->queue, &ignored);
    searcher_close(&e->searcher, &host->queue);
    if (&e->trainer != host) trainer_close(&e->trainer);
}
