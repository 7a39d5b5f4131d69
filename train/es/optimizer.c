// Chooses the ES method, and runs the ranking and the hall of fame around it.
#include "train/es/optimizer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const EsMethod *const es_methods[] = {&mu_es_method, &cma_es_method, &openai_es_method, NULL};

const HlOption es_optimizer_options[] = {
    HL_OPTION(EsOptimizerOptions, INT, hof_size, "5", 1, HALL_MAX_CAPACITY,
              "Genomes in the hall of fame, which keeps the fittest of the whole run"),
    HL_OPTION(EsOptimizerOptions, INT, checkpoint_frequency, "0", 0, INT32_MAX,
              "Generations between checkpoints; 0 leaves them to the clock"),
    HL_OPTION(EsOptimizerOptions, DOUBLE, efficiency_weight, "0", -1e30, 1e30,
              "The weight of ranking by fewest steps, beside 1 for ranking by fitness"),
    HL_OPTION(EsOptimizerOptions, BOOL, fix_seed_for_generation, "true", 0, 0,
              "Gives all of a generation's candidates the same episodes"),
    {0}};

static bool refuse_foreign_keys(const EsMethod *own, const json_t *given, Error *error) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)given, key, value) {
        if (options_have(own->options, key)) continue;
        char owners[128] = "";
        for (const EsMethod *const *other = es_methods; *other; other++) {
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

json_t *es_optimizer_configure(EsOptimizer *optimizer, const json_t *given, uint64_t seed,
                               Error *error) {
    char types[128] = "";
    for (const EsMethod *const *each = es_methods; *each; each++) {
        size_t used = strlen(types);
        snprintf(types + used, sizeof types - used, "%s%s", used ? "|" : "", (*each)->type);
    }
    const HlOption type_rows[] = {{"type", HL_OPTION_CHOICE, 0, "MU_ES", 0, 0, types, ""}, {0}};
    int32_t type;
    if (!option_read(type_rows, &type, json_object_get(given, "type"), "optimizer.", error) ||
        !refuse_foreign_keys(es_methods[type], given, error))
        return NULL;

    es_optimizer_close(optimizer);
    optimizer->method = es_methods[type];
    optimizer->population.seed = seed;
    optimizer->state = calloc(1, optimizer->method->state_size);
    if (!optimizer->state) {
        error_set(error, ERROR_RUNTIME, "out of memory");
        return NULL;
    }
    const OptionGroup groups[] = {{type_rows, &type},
                                  {optimizer->method->options, optimizer->state},
                                  {es_optimizer_options, &optimizer->options}};
    json_t *resolved = options_resolve(groups, COUNT_OF(groups), given, "optimizer.", error);
    if (resolved && optimizer->method->configure(optimizer, error)) return resolved;
    json_decref(resolved);
    return NULL;
}

bool es_optimizer_plan(EsOptimizer *optimizer, GenomeShape genome_shape, Memory *memory,
                       const Device *device, Error *error) {
    optimizer->genome_shape = genome_shape;
    buffer_persist(MEMORY_ADD(memory, optimizer->generation, 1), "search.generation", TENSOR_I64);
    buffer_persist(MEMORY_ADD(memory, optimizer->policy, genome_shape.genes), "search.policy",
                   TENSOR_F32);
    if (!optimizer->method->plan(optimizer, memory, device, error)) return false;

    optimizer->ranking.size = optimizer->population.size;
    optimizer->ranking.efficiency_weight = optimizer->options.efficiency_weight;
    ranking_plan(&optimizer->ranking, memory);
    optimizer->hall.capacity = optimizer->options.hof_size;
    hall_plan(&optimizer->hall, &optimizer->population, memory);
    return true;
}

void es_optimizer_start(EsOptimizer *optimizer, Queue *queue, bool seeded) {
    optimizer->population.generation = optimizer->generation;
    queue_zero(queue, optimizer->generation, sizeof *optimizer->generation);
    ranking_start(&optimizer->ranking);
    hall_empty(&optimizer->hall, queue);
    optimizer->method->start(optimizer, queue, seeded);
}

void es_optimizer_ask(const EsOptimizer *optimizer, Queue *queue) {
    optimizer->method->ask(optimizer, queue);
}

void es_optimizer_tell(const EsOptimizer *optimizer, Queue *queue) {
    ranking_update(&optimizer->ranking, queue);
    hall_offer(&optimizer->hall, &optimizer->population, optimizer->ranking.by_fitness, queue);
    optimizer->method->tell(optimizer, queue);
    generation_advance(optimizer->generation, queue);
}

void es_optimizer_close(EsOptimizer *optimizer) {
    if (optimizer->method)
        options_release((OptionGroup){optimizer->method->options, optimizer->state});
    free(optimizer->state);
    *optimizer = (EsOptimizer){0};
}
