#include "cli/loaded_agent.h"

#include "train/alphazero/network_file.h"
#include "train/run/folder.h"

bool agent_configure(LoadedAgent *e, const char *folder, const Arguments *a, Error *error) {
    json_t *config = folder_read_config(folder, error);
    const Algorithm *algorithm = config ? algorithm_of(config, error) : NULL;
    json_decref(config);
    if (algorithm && algorithm != &alphazero_algorithm)
        return FAIL_INPUT(error,
                          "%s is a run of %s, which plays no board game; `hotloop eval` scores it",
                          folder, algorithm->name);
    return algorithm && saved_configure(&e->trainer, &e->policy, folder, a, error);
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
