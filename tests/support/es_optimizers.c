#include "tests/support/es_optimizers.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/config.h"

static void close_es_optimizer(void *object) {
    TestEsOptimizer *s = object;
    Error ignored;
    queue_wait(s->queue, &ignored);
    graph_close(&s->ask, s->queue);
    graph_close(&s->tell, s->queue);
    memory_release(&s->memory);
    es_optimizer_close(&s->optimizer);
    json_decref(s->resolved);
}

static void ask(void *optimizer, Queue *queue) { es_optimizer_ask(optimizer, queue); }
static void tell(void *optimizer, Queue *queue) { es_optimizer_tell(optimizer, queue); }

static void upload(const TestEsOptimizer *s, void *device_memory, const void *host, size_t bytes) {
    Error error;
    if (queue_upload(s->queue, device_memory, host, bytes, &error)) return;
    fprintf(stderr, "%s\n", error.message);
    abort();
}

TestEsOptimizer *test_es_optimizer(Test *t, Queue *where, int32_t genes, const char *format, ...) {
    char inside[1000], text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(inside, sizeof inside, format, arguments);
    va_end(arguments);
    snprintf(text, sizeof text, "{%s}", inside);

    GeneFactors *factors = test_allocate(t, sizeof *factors * (size_t)genes);
    for (int32_t i = 0; i < genes; i++)
        factors[i] = (GeneFactors){TEST_COLUMNS + i / TEST_COLUMNS, i % TEST_COLUMNS};
    GenomeShape genome_shape = {genes, TEST_COLUMNS + DIVIDE_UP(genes, TEST_COLUMNS), factors};

    TestEsOptimizer *s = test_allocate(t, sizeof *s);
    s->queue = where;
    test_defer(t, close_es_optimizer, s);
    json_t *given = config_parse(text, strlen(text), "the test's settings", &t->error);
    if (given) s->resolved = es_optimizer_configure(&s->optimizer, given, 1, &t->error);
    json_decref(given);
    if (!s->resolved ||
        !es_optimizer_plan(&s->optimizer, genome_shape, &s->memory, where->device, &t->error) ||
        !memory_commit(&s->memory, where, &t->error))
        return NULL;

    es_optimizer_start(&s->optimizer, where, false);
    graph_record(&s->ask, where, 1, ask, &s->optimizer);
    graph_record(&s->tell, where, 1, tell, &s->optimizer);
    const Population *p = &s->optimizer.population;
    s->members = test_allocate(t, sizeof(float) * (size_t)p->size * (size_t)p->length);
    return queue_wait(where, &t->error) ? s : NULL;
}

void optimizers_seed(TestEsOptimizer *s, const float *policy) {
    upload(s, s->optimizer.policy, policy, sizeof(float) * (size_t)s->optimizer.genome_shape.genes);
    es_optimizer_start(&s->optimizer, s->queue, true);
}

void optimizers_express(Test *t, Queue *queue, const EsOptimizer *optimizer, float *members) {
    const TestEsOptimizer *s = &(TestEsOptimizer){.queue = queue};
    Population p = optimizer->population;
    size_t floats = (size_t)((p.size - 1) * p.stride + p.length);
    p.genomes = optimizers_fetch(t, s, p.genomes, sizeof(float) * floats);
    p.generation = optimizers_fetch(t, s, p.generation, sizeof *p.generation);
    p.factors = optimizer->genome_shape.factors;
    void *scratch = test_allocate(t, (size_t)population_scratch(&p) + 1);
    for (int64_t member = 0; member < p.size; member++)
        population_express(&p, member, p.length, NULL, members + member * p.length, scratch,
                           hl_alone());
}

const float *optimizers_ask(Test *t, TestEsOptimizer *s) {
    graph_run(&s->ask, s->queue);
    optimizers_express(t, s->queue, &s->optimizer, s->members);
    return s->members;
}

void optimizers_tell(Test *t, TestEsOptimizer *s, const double *fitness, const int64_t *steps) {
    const Ranking *ranking = &s->optimizer.ranking;
    size_t size = (size_t)ranking->size;
    int64_t *ones = test_allocate(t, sizeof *ones * size);
    for (size_t i = 0; i < size; i++) ones[i] = 1;
    upload(s, ranking->fitness, fitness, sizeof *fitness * size);
    upload(s, ranking->steps, steps ? steps : ones, sizeof *steps * size);
    graph_run(&s->tell, s->queue);
}

void optimizers_run(Test *t, TestEsOptimizer *s, int generations, Fitness *fitness) {
    const Population *p = &s->optimizer.population;
    double *scores = test_allocate(t, sizeof *scores * (size_t)p->size);
    for (int generation = 0; generation < generations; generation++) {
        const float *members = optimizers_ask(t, s);
        for (int64_t i = 0; i < p->size; i++)
            scores[i] = fitness(members + i * p->length, s->optimizer.genome_shape.genes);
        optimizers_tell(t, s, scores, NULL);
    }
}

void *optimizers_fetch(Test *t, const TestEsOptimizer *s, const void *device_memory, size_t bytes) {
    Queue *own = t->queue;
    t->queue = s->queue;
    void *copy = test_fetch(t, device_memory, bytes);
    t->queue = own;
    return copy;
}

const float *optimizers_policy(Test *t, const TestEsOptimizer *s) {
    return optimizers_fetch(t, s, s->optimizer.policy,
                            sizeof(float) * (size_t)s->optimizer.genome_shape.genes);
}

bool optimizers_equal(Test *t, const TestEsOptimizer *first, const TestEsOptimizer *second) {
    for (int i = 0; i < first->memory.count; i++) {
        const Buffer *one = first->memory.buffers[i], *other = second->memory.buffers[i];
        size_t bytes = (size_t)one->bytes;
        if (one->saved_as && (other->bytes != one->bytes ||
                              memcmp(optimizers_fetch(t, first, one->data, bytes),
                                     optimizers_fetch(t, second, other->data, bytes), bytes) != 0))
            return false;
    }
    return true;
}

void optimizers_copy(Test *t, TestEsOptimizer *to, const TestEsOptimizer *from) {
    for (int i = 0; i < from->memory.count; i++) {
        const Buffer *buffer = from->memory.buffers[i];
        size_t bytes = (size_t)buffer->bytes;
        if (buffer->saved_as)
            upload(to, to->memory.buffers[i]->data, optimizers_fetch(t, from, buffer->data, bytes),
                   bytes);
    }
}

double sphere_fitness(const float *genome, int32_t genes) {
    double sum = 0;
    for (int32_t i = 0; i < genes; i++) sum += (genome[i] - 1.0) * (genome[i] - 1.0);
    return -sum;
}
