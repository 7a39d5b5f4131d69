#include "tests/harness.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "hotloop/random.h"
#include "kernels/device/backend.h"

enum { EXIT_SKIPPED = 77 };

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

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

// Each test has its own queues, so that one's failure does not stick to the next.
static void run_case(const TestCase *test_case, Device *device, Device *cpu, Test *t) {
    Queue queue, cpu_queue;
    *t = (Test){.queue = &queue, .cpu = &cpu_queue};
    insist(queue_open(&queue, device, &t->error) && queue_open(&cpu_queue, cpu, &t->error),
           t->error.message);
    t->folder = path_join(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", "hotloop-test-XXXXXX");
    insist(mkdtemp(t->folder.text), "no temporary folder");

    test_case->run(t);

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
    nftw(t->folder.text, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    queue_close(&queue);
    queue_close(&cpu_queue);
    t->queue = t->cpu = NULL;
}

// A filter selects a test, its suite, or a folder of suites.
static bool is_selected(const char *name, char **filters, int count) {
    for (int i = 0; i < count; i++) {
        size_t length = strlen(filters[i]);
        if (strncmp(name, filters[i], length) == 0 && strchr("./", name[length])) return true;
    }
    return count == 0;
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    const char *request = "cpu";
    int next = 1;
    if (argc > next + 1 && strcmp(argv[next], "--device") == 0) request = argv[(next += 2) - 1];
    bool listing = argc > next && strcmp(argv[next], "--list") == 0;
    next += listing;

    Device device, cpu;
    Error error;
    if (!device_open(&device, request, 2, &error)) {
        printf("skipped: %s\n", error.message);
        return EXIT_SKIPPED;
    }
    insist(device_open(&cpu, "cpu", 1, &error), error.message);

    int passed = 0, failed = 0, skipped = 0;
    for (const TestCase *test_case = first_case; test_case; test_case = test_case->next) {
        char name[256];
        const char *suite = test_case->file + strlen("tests/");
        snprintf(name, sizeof name, "%.*s.%s", (int)strcspn(suite, "."), suite, test_case->name);
        if (!is_selected(name, argv + next, argc - next)) continue;
        if (listing) {
            printf("%s\n", name);
            continue;
        }
        Test t;
        run_case(test_case, &device, &cpu, &t);
        printf("%s %s\n", t.failed ? "FAILED " : t.skipped ? "skipped" : "ok     ", name);
        *(t.failed ? &failed : t.skipped ? &skipped : &passed) += 1;
    }
    device_close(&device);
    device_close(&cpu);
    if (listing) return EXIT_SUCCESS;
    printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
    if (failed > 0 || passed + skipped == 0) return EXIT_FAILURE;
    return passed > 0 ? EXIT_SUCCESS : EXIT_SKIPPED;
}
