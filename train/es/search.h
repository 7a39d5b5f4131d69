// An optimiser with its population, ranking and hall of fame. It knows no brain or environment:
// between search_ask and search_tell, its owner fills ranking.fitness and ranking.steps.
#ifndef TRAIN_ES_SEARCH_H
#define TRAIN_ES_SEARCH_H

#include "base/options.h"
#include "kernels/device/memory.h"
#include "kernels/evolve/hall.h"
#include "kernels/evolve/population.h"
#include "kernels/evolve/ranking.h"

// The keys that every optimiser takes.
typedef struct {
    int32_t hof_size, checkpoint_frequency;
    double efficiency_weight;
    bool fix_seed_for_generation;
} SearchOptions;

typedef struct Search Search;

// Its state is Search.state, which begins with the struct that `options` fills.
typedef struct {
    const char *type; // as `optimizer.type` names it
    const HlOption *options;
    size_t state_size;
    // Checks the options together, and sets population.size.
    bool (*configure)(Search *, Error *);
    // Declares the buffers, and sets population.length.
    bool (*plan)(Search *, Memory *, const Device *, Error *);
    // After the plan is committed: fills in the rest of the population, and queues the first state.
    // With `seeded`, the search starts from the genome that Search.policy holds.
    void (*start)(Search *, Queue *, bool seeded);
    // These two only queue work, which is recorded into graphs.
    void (*ask)(const Search *, Queue *);  // makes the generation's candidates
    void (*tell)(const Search *, Queue *); // learns from their ranking, and updates Search.policy
    bool needs_guess; // it is always seeded: with random weights, if with nothing better
} Optimiser;

extern const Optimiser mu_es_optimiser, cma_es_optimiser, openai_es_optimiser;
extern const Optimiser *const optimisers[]; // ends with NULL
extern const HlOption search_options[], mu_es_options[], cma_es_options[], openai_es_options[];

// What a search must know of the genomes.
typedef struct {
    int32_t genes, factor_count;
    const GeneFactors *factors; // [genes], on the host until the plan is committed
} Genetics;

// It starts as zeros, must not move, and can be closed at any stage.
struct Search {
    const Optimiser *optimiser;
    void *state;
    SearchOptions options;
    Genetics genetics;
    Population population;
    Ranking ranking;
    Hall hall;
    // On the device.
    int64_t *generation; // how many are finished
    float *policy;       // [genes]: the mean, or the first in the latest ranking
    const double *sigma; // for the log; NULL where no one step size adapts
};

// `given` is the mapping under `optimizer`. Returns it resolved, or NULL.
json_t *search_configure(Search *search, const json_t *given, uint64_t seed, Error *error);
bool search_plan(Search *search, Genetics genetics, Memory *memory, const Device *device,
                 Error *error);
// May be called again, to start anew from another policy.
void search_start(Search *search, Queue *queue, bool seeded);
void search_ask(const Search *search, Queue *queue);
// Ranks, updates the hall of fame, lets the optimiser learn, and counts the generation.
void search_tell(const Search *search, Queue *queue);
void search_close(Search *search);

#endif
