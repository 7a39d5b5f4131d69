// Searches whose fitness is computed on the host. These abort if the device fails.
#ifndef TESTS_SEARCHES_H
#define TESTS_SEARCHES_H

#include "kernels/device/graph.h"
#include "tests/harness.h"
#include "train/es/search.h"

typedef struct {
    Search search;
    Memory memory;
    Queue *queue;
    Graph ask, tell;
    json_t *resolved;
    float *members; // [size][length] on the host, as of the last searches_ask
} TestSearch;

typedef double Fitness(const float *genome, int32_t genes);

// Opens, and starts unseeded, the search that the inside of a YAML mapping describes. Its genes
// form a matrix of TEST_COLUMNS columns. NULL, with t->error filled, if it is refused.
enum { TEST_COLUMNS = 7 };
TestSearch *test_search(Test *t, Queue *where, int32_t genes, const char *format, ...)
    PRINTF_LIKE(4);

// Starts anew from `policy`, which is [genes].
void searches_seed(TestSearch *s, const float *policy);
// Writes out any search's candidates, as [size][length] on the host.
void searches_express(Test *t, Queue *queue, const Search *search, float *members);
// Returns s->members.
const float *searches_ask(Test *t, TestSearch *s);
// Both are [size]. Without `steps`, every member took one.
void searches_tell(Test *t, TestSearch *s, const double *fitness, const int64_t *steps);
// Asks and tells so many times.
void searches_run(Test *t, TestSearch *s, int generations, Fitness *fitness);

void *searches_fetch(Test *t, const TestSearch *s, const void *device_memory, size_t bytes);
const float *searches_policy(Test *t, const TestSearch *s);

// Both treat what a checkpoint holds, of searches with the same settings.
bool searches_equal(Test *t, const TestSearch *first, const TestSearch *second);
void searches_copy(Test *t, TestSearch *to, const TestSearch *from);

// Minus the squared distance from (1, 1, ...).
double sphere_fitness(const float *genome, int32_t genes);

#endif
