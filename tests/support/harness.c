#include "tests/support/harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "hotloop/random.h"
#include "kernels/device/backend.h"

typedef struct Owned {
    struct Owned *next;
    void *memory;
    bool on_device;
    void (*close)(void *object); // in place of freeing it
} Owned;

// Filled before main, in the order of definition.
static TestCase *first_case, **last_link = &first_case;

void test_register(TestCase *test_case) {
    *last_link = test_case;
    last_link = &test_case->next;
}

const TestCase *test_cases(void) { return first_case; }

void test_fail(Test *t, const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%s:%d: ", file, line);
    vprintf(format, arguments);
    printf("\n");
    va_end(arguments);
    t->failed = true;
}

static void insist(bool condition, const char *message) {
    if (condition) return;
    printf("cannot go on: %s\n", message);
    exit(EXIT_FAILURE);
}

static void *own(Test *t, void *memory, bool on_device) {
    Owned *owned = malloc(sizeof *owned);
    insist(memory && owned, "out of memory");
    *owned = (Owned){t->owned, memory, on_device, NULL};
    t->owned = owned;
    return memory;
}

void test_defer(Test *t, void (*close)(void *object), void *object) {
    own(t, object, false);
    t->owned->close = close;
}

void *test_allocate(Test *t, size_t bytes) { return own(t, calloc(1, bytes), false); }

void *test_buffer(Test *t, const void *initial, size_t bytes) {
    void *memory = own(t, t->queue->device->backend->allocate(bytes, false), true);
    if (initial)
        insist(queue_upload(t->queue, memory, initial, bytes, &t->error), t->error.message);
    return memory;
}

void *test_fetch(Test *t, const void *device_memory, size_t bytes) {
    void *host = test_allocate(t, bytes);
    insist(queue_download(t->queue, host, device_memory, bytes, &t->error), t->error.message);
    return host;
}

float *test_random(Test *t, int64_t count, float scale, uint64_t seed) {
    float *values = test_allocate(t, (size_t)count * sizeof *values);
    HlRng rng = hl_rng(seed, 255, 0, 0);
    for (int64_t i = 0; i < count; i++) values[i] = hl_rng_uniform(&rng, -scale, scale);
    return values;
}

double test_distance(const float *actual, const float *expected, int64_t count) {
    double difference = 0, size = 0;
    for (int64_t i = 0; i < count; i++) {
        difference += pow((double)actual[i] - expected[i], 2);
        size += pow(expected[i], 2);
    }
    return difference == 0 ? 0 : sqrt(difference / size);
}

// Each test has its own queues, so that one's failure does not carry over to the next.
void test_run(const TestCase *test_case, Ranks *ranks, Device *device, Device *cpu, Test *t) {
    Queue queue, cpu_queue;
    *t = (Test){.queue = &queue, .cpu = &cpu_queue, .ranks = ranks};
    insist(queue_open(&queue, device, &t->error) && queue_open(&cpu_queue, cpu, &t->error),
           t->error.message);
    t->folder = path_join(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", "hotloop-test-XXXXXX");
    insist(mkdtemp(t->folder.text), "no temporary folder");

    test_case->run(t);
    ranks_time(ranks, false);
    if (t->failed && !t->error.kind) error_set(&t->error, ERROR_RUNTIME, "a check failed");
    if (!ranks_agree(ranks, !t->failed, "the end of a test", &t->error) && !t->failed)
        test_fail(t, __FILE__, __LINE__, "%s", t->error.message);

    Error ignored;
    queue_wait(&queue, &ignored);
    while (t->owned) {
        Owned *owned = t->owned;
        t->owned = owned->next;
        if (owned->close) owned->close(owned->memory);
        else if (owned->on_device) device->backend->release(owned->memory, false);
        else free(owned->memory);
        free(owned);
    }
    folder_remove(t->folder.text);
    queue_close(&queue);
    queue_close(&cpu_queue);
    t->queue = t->cpu = NULL;
}
