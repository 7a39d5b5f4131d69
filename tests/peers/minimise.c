// Usage: peer-minimise sphere|rosenbrock GENES TARGET GENERATIONS SEEDS OPTIMIZER
//
// OPTIMIZER is a mapping in JSON. For each seed, prints the evaluations of the generations up to
// the first that reaches the target, or Infinity. Both functions have their minimum 0 at (1, 1,
// ...).
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "train/es/optimizer.h"

typedef struct {
    bool rosenbrock;
    int32_t genes;
    double target;
    int64_t generations;
} Problem;

static double height(Problem problem, const float *x) {
    double sum = 0;
    for (int32_t i = 0; i < problem.genes - problem.rosenbrock; i++) {
        sum += pow(x[i] - 1.0, 2);
        if (problem.rosenbrock) sum += 100 * pow(x[i + 1] - pow(x[i], 2), 2);
    }
    return sum;
}

// On a CPU, the device's memory is the host's.
static void descend(Problem problem, EsOptimizer *optimizer, Queue *queue) {
    const Population *p = &optimizer->population;
    es_optimizer_start(optimizer, queue, false);
    for (int64_t generation = 1; generation <= problem.generations; generation++) {
        es_optimizer_ask(optimizer, queue);
        for (int32_t i = 0; i < p->size; i++) {
            optimizer->ranking.fitness[i] = -height(problem, p->genomes + i * p->stride);
            optimizer->ranking.steps[i] = 1;
            if (-optimizer->ranking.fitness[i] > problem.target) continue;
            printf("%lld\n", (long long)generation * p->size);
            return;
        }
        es_optimizer_tell(optimizer, queue);
    }
    puts("Infinity");
}

static bool attempt(Problem problem, const json_t *given, uint64_t seed, Queue *queue,
                    Error *error) {
    EsOptimizer optimizer = {0};
    Memory memory = {0};
    json_t *resolved = es_optimizer_configure(&optimizer, given, seed, error);
    bool ok = resolved &&
              es_optimizer_plan(&optimizer, (GenomeShape){.genes = problem.genes}, &memory,
                                queue->device, error) &&
              memory_commit(&memory, queue, error);
    if (ok) descend(problem, &optimizer, queue);
    memory_release(&memory);
    es_optimizer_close(&optimizer);
    json_decref(resolved);
    return ok && queue_wait(queue, error);
}

int main(int argc, char **argv) {
    json_t *given = argc == 7 ? json_loads(argv[6], 0, NULL) : NULL;
    if (!given) {
        fputs("usage: peer-minimise sphere|rosenbrock GENES TARGET GENERATIONS SEEDS OPTIMIZER\n",
              stderr);
        return ERROR_INPUT;
    }
    Problem problem = {strcmp(argv[1], "rosenbrock") == 0, (int32_t)strtol(argv[2], NULL, 10),
                       strtod(argv[3], NULL), strtol(argv[4], NULL, 10)};
    Error error = {0};
    Device device = {0};
    Queue queue = {0};
    bool ok = device_open(&device, "cpu", 1, &error) && queue_open(&queue, &device, &error);
    for (long seed = 1; ok && seed <= strtol(argv[5], NULL, 10); seed++)
        ok = attempt(problem, given, (uint64_t)seed, &queue, &error);
    if (!ok) fprintf(stderr, "peer-minimise: %s\n", error.message);
    queue_close(&queue);
    device_close(&device);
    json_decref(given);
    return ok ? EXIT_SUCCESS : (int)error.kind;
}
