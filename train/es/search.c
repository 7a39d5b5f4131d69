#include "train/es/search.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const Optimiser *const optimisers[] = {&mu_es_optimiser, &cma_es_optimiser, &openai_es_optimiser,
                                       NULL};

const HlOption search_options[] = {
    HL_OPTION(SearchOptions, INT, hof_size, "5", 1, HALL_MAX_CAPACITY,
              "Genomes in the hall of fame, which keeps the fittest of the whole run"),
    HL_OPTION(SearchOptions, INT, checkpoint_frequency, "0", 0, INT32_MAX,
              "Generations between checkpoints; 0 leaves them to the clock"),
    HL_OPTION(SearchOptions, DOUBLE, efficiency_weight, "0", -1e30, 1e30,
              "The weight of ranking by fewest steps, beside 1 for ranking by fitness"),
    HL_OPTION(SearchOptions, BOOL, fix_seed_for_generation, "true", 0, 0,
              "Gives all of a generation's candidates the same episodes"),
    {0}};

static bool refuse_foreign_keys(const Optimiser *own, const json_t *given, Error *error) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)given, key, value) {
        if (options_have(own->options, key)) continue;
        char owners[128] = "";
        for (const Optimiser *const *other = optimisers; *other; other++) {
            size_t used = strlen(owners);
            if (options_have((*other)->options, key))
                snprintf(owners + used, sizeof owners - used, "%s%s", used ? " or " : "",
                         (*other)->type);
        }
        if (owners[0])
            return FAIL_INPUT(error,
                              "optimizer.%s belongs to %s, not to %s; remove it, change "
                              "optimizer.type, or replace the whole mapping, as in "
                              "'optimizer={type: %s}'",
                              key, owners, own->type, own->type);
    }
    return true;
}

json_t *search_configure(Search *search, const json_t *given, uint64_t seed, Error *error) {
    char types[128] = "";
    for (const Optimiser *const *each = optimisers; *each; each++) {
        size_t used = strlen(types);
        snprintf(types + used, sizeof types - used, "%s%s", used ? "|" : "", (*each)->type);
    }
    const HlOption type_rows[] = {{"type", HL_OPTION_CHOICE, 0, "MU_ES", 0, 0, types, ""}, {0}};
    int32_t type;
    if (!option_read(type_rows, &type, json_object_get(given, "type"), "optimizer.", error) ||
        !refuse_foreign_keys(optimisers[type], given, error))
        return NULL;

    search_close(search);
    search->optimiser = optimisers[type];
    search->population.seed = seed;
    search->state = calloc(1, search->optimiser->state_size);
    if (!search->state) {
        error_set(error, ERROR_RUNTIME, "out of memory");
        return NULL;
    }
    const OptionGroup groups[] = {{type_rows, &type},
                                  {search->optimiser->options, search->state},
                                  {search_options, &search->options}};
    json_t *resolved = options_resolve(groups, COUNT_OF(groups), given, "optimizer.", error);
    if (resolved && search->optimiser->configure(search, error)) return resolved;
    json_decref(resolved);
    return NULL;
}

bool search_plan(Search *search, Genetics genetics, Memory *memory, const Device *device,
                 Error *error) {
    search->genetics = genetics;
    buffer_persist(MEMORY_ADD(memory, search->generation, 1), "search.generation", TENSOR_I64);
    buffer_persist(MEMORY_ADD(memory, search->policy, genetics.genes), "search.policy", TENSOR_F32);
    if (!search->optimiser->plan(search, memory, device, error)) return false;

    search->ranking.size = search->population.size;
    search->ranking.efficiency_weight = search->options.efficiency_weight;
    ranking_plan(&search->ranking, memory);
    search->hall.capacity = search->options.hof_size;
    hall_plan(&search->hall, &search->population, memory);
    return true;
}

void search_start(Search *search, Queue *queue, bool seeded) {
    search->population.generation = search->generation;
    queue_zero(queue, search->generation, sizeof *search->generation);
    ranking_start(&search->ranking);
    hall_empty(&search->hall, queue);
    search->optimiser->start(search, queue, seeded);
}

void search_ask(const Search *search, Queue *queue) { search->optimiser->ask(search, queue); }

void search_tell(const Search *search, Queue *queue) {
    ranking_update(&search->ranking, queue);
    hall_offer(&search->hall, &search->population, search->ranking.by_fitness, queue);
    search->optimiser->tell(search, queue);
    generation_advance(search->generation, queue);
}

void search_close(Search *search) {
    if (search->optimiser)
        options_release((OptionGroup){search->optimiser->options, search->state});
    free(search->state);
    *search = (Search){0};
}
