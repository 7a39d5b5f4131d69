// ES optimisers whose fitness is computed on the host. These abort if the device fails.
#ifndef TESTS_SUPPORT_ES_OPTIMIZERS_H
#define TESTS_SUPPORT_ES_OPTIMIZERS_H

#include "kernels/device/graph.h"
#include "tests/support/harness.h"
#include "train/es/optimizer.h"

typedef struct {
    EsOptimizer optimizer;
    Memory memory;
    Queue *queue;
    Graph ask, tell;
    json_t *resolved;
    float *members; // [size][length] on the host, as of the last optimizers_ask
} TestEsOptimizer;

typedef double Fitness(const float *genome, int32_t genes);

// Opens, and starts unseeded, the optimiser that the inside of a YAML mapping describes. Its genes
// form a matrix of TEST_COLUMNS columns. NULL, with t->error filled, if it is refused.
enum { TEST_COLUMNS = 7 };
TestEsOptimizer *test_es_optimizer(Test *t, Queue *where, int32_t genes, const char *format, ...)
    PRINTF_LIKE(4);

// Starts anew from `policy`, which is [genes].
void optimizers_seed(TestEsOptimizer *s, const float *policy);
// Writes out any optimiser's candidates, as [size][length] on the host.
void optimizers_express(Test *t, Queue *queue, const EsOptimizer *optimizer, float *members);
// Returns s->members.
const float *optimizers_ask(Test *t, TestEsOptimizer *s);
// Both are [size]. Without `steps`, every member took one.
void optimizers_tell(Test *t, TestEsOptimizer *s, const double *fitness, const int64_t *steps);
// Asks and tells so many times.
void optimizers_run(Test *t, TestEsOptimizer *s, int generations, Fitness *fitness);

void *optimizers_fetch(Test *t, const TestEsOptimizer *s, const void *device_memory, size_t bytes);
const float *optimizers_policy(Test *t, const TestEsOptimizer *s);

// Both work on the checkpointed state of optimisers with the same settings.
bool optimizers_equal(Test *t, const TestEsOptimizer *first, const TestEsOptimizer *second);
void optimizers_copy(Test *t, TestEsOptimizer *to, const TestEsOptimizer *from);

// Minus the squared distance from (1, 1, ...).
double sphere_fitness(const float *genome, int32_t genes);

#endif
