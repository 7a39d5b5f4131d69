#include "tests/searches.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/config.h"

static void close_search(void *object) {
    TestSearch *s = object;
    Error ignored;
    queue_wait(s->queue, &ignored);
    graph_close(&s->ask, s->queue);
    graph_close(&s->tell, s->queue);
    memory_release(&s->memory);
    search_close(&s->search);
    json_decref(s->resolved);
}

static void ask(void *search, Queue *queue) { search_ask(search, queue); }
static void tell(void *search, Queue *queue) { search_tell(search, queue); }

static void upload(const TestSearch *s, void *device_memory, const void *host, size_t bytes) {
    Error error;
    if (queue_upload(s->queue, device_memory, host, bytes, &error)) return;
    fprintf(stderr, "%s\n", error.message);
    abort();
}

TestSearch *test_search(Test *t, Queue *where, int32_t genes, const char *format, ...) {
    char inside[1000], text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(inside, sizeof inside, format, arguments);
    va_end(arguments);
    snprintf(text, sizeof text, "{%s}", inside);

    GeneFactors *factors = test_allocate(t, sizeof *factors * (size_t)genes);
    for (int32_t i = 0; i < genes; i++)
        factors[i] = (GeneFactors){TEST_COLUMNS + i / TEST_COLUMNS, i % TEST_COLUMNS};
    Genetics genetics = {genes, TEST_COLUMNS + DIVIDE_UP(genes, TEST_COLUMNS), factors};

    TestSearch *s = test_allocate(t, sizeof *s);
    s->queue = where;
    test_defer(t, close_search, s);
    json_t *given = config_parse(text, strlen(text), "the test's settings", &t->error);
    if (given) s->resolved = search_configure(&s->search, given, 1, &t->error);
    json_decref(given);
    if (!s->resolved || !search_plan(&s->search, genetics, &s->memory, where->device, &t->error) ||
        !memory_commit(&s->memory, where, &t->error))
        return NULL;

    search_start(&s->search, where, false);
    graph_record(&s->ask, where, 1, ask, &s->search);
    graph_record(&s->tell, where, 1, tell, &s->search);
    const Population *p = &s->search.population;
    s->members = test_allocate(t, sizeof(float) * (size_t)p->size * (size_t)p->length);
    return queue_wait(where, &t->error) ? s : NULL;
}

void searches_seed(TestSearch *s, const float *policy) {
    upload(s, s->search.policy, policy, sizeof(float) * (size_t)s->search.genetics.genes);
    search_start(&s->search, s->queue, true);
}

void searches_express(Test *t, Queue *queue, const Search *search, float *members) {
    const TestSearch *s = &(TestSearch){.queue = queue};
    Population p = search->population;
    size_t floats = (size_t)((p.size - 1) * p.stride + p.length);
    p.genomes = searches_fetch(t, s, p.genomes, sizeof(float) * floats);
    p.generation = searches_fetch(t, s, p.generation, sizeof *p.generation);
    p.factors = search->genetics.factors;
    void *scratch = test_allocate(t, (size_t)population_scratch(&p) + 1);
    for (int64_t member = 0; member < p.size; member++)
        population_express(&p, member, p.length, NULL, members + member * p.length, scratch,
                           hl_alone());
}

const float *searches_ask(Test *t, TestSearch *s) {
    graph_run(&s->ask, s->queue);
    searches_express(t, s->queue, &s->search, s->members);
    return s->members;
}

void searches_tell(Test *t, TestSearch *s, const double *fitness, const int64_t *steps) {
    const Ranking *ranking = &s->search.ranking;
    size_t size = (size_t)ranking->size;
    int64_t *ones = test_allocate(t, sizeof *ones * size);
    for (size_t i = 0; i < size; i++) ones[i] = 1;
    upload(s, ranking->fitness, fitness, sizeof *fitness * size);
    upload(s, ranking->steps, steps ? steps : ones, sizeof *steps * size);
    graph_run(&s->tell, s->queue);
}

void searches_run(Test *t, TestSearch *s, int generations, Fitness *fitness) {
    const Population *p = &s->search.population;
    double *scores = test_allocate(t, sizeof *scores * (size_t)p->size);
    for (int generation = 0; generation < generations; generation++) {
        const float *members = searches_ask(t, s);
        for (int64_t i = 0; i < p->size; i++)
            scores[i] = fitness(members + i * p->length, s->search.genetics.genes);
        searches_tell(t, s, scores, NULL);
    }
}

void *searches_fetch(Test *t, const TestSearch *s, const void *device_memory, size_t bytes) {
    Queue *own = t->queue;
    t->queue = s->queue;
    void *copy = test_fetch(t, device_memory, bytes);
    t->queue = own;
    return copy;
}

const float *searches_policy(Test *t, const TestSearch *s) {
    return searches_fetch(t, s, s->search.policy, sizeof(float) * (size_t)s->search.genetics.genes);
}

bool searches_equal(Test *t, const TestSearch *first, const TestSearch *second) {
    for (int i = 0; i < first->memory.count; i++) {
        const Buffer *one = &first->memory.buffers[i], *other = &second->memory.buffers[i];
        size_t bytes = (size_t)one->bytes;
        if (one->saved_as && (other->bytes != one->bytes ||
                              memcmp(searches_fetch(t, first, one->data, bytes),
                                     searches_fetch(t, second, other->data, bytes), bytes) != 0))
            return false;
    }
    return true;
}

void searches_copy(Test *t, TestSearch *to, const TestSearch *from) {
    for (int i = 0; i < from->memory.count; i++) {
        const Buffer *buffer = &from->memory.buffers[i];
        size_t bytes = (size_t)buffer->bytes;
        if (buffer->saved_as)
            upload(to, to->memory.buffers[i].data, searches_fetch(t, from, buffer->data, bytes),
                   bytes);
    }
}

double sphere_fitness(const float *genome, int32_t genes) {
    double sum = 0;
    for (int32_t i = 0; i < genes; i++) sum += (genome[i] - 1.0) * (genome[i] - 1.0);
    return -sum;
}
