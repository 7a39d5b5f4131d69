// The test harness. A file of TESTs is a suite, named by its path: tests/base/text.c is base/text.
//
//   hotloop-tests [--device D] [--ranks N] [--list] [SUITE[.TEST] ...]
//
// A failed check reports and returns from its function; the other tests still run.
// With --ranks, or under mpirun, every rank runs every test.
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "kernels/device/memory.h"
#include "multi_gpu/collectives.h"

typedef struct {
    Queue *queue;        // on the device under test
    Queue *cpu;          // on the CPU, for reference results
    Ranks *ranks;        // connected, or NULL
    Error error;         // for calls that need one
    Path folder;         // empty at the start and removed at the end
    struct Owned *owned; // what the functions below handed out
    bool failed, skipped;
} Test;

typedef struct TestCase {
    const char *file, *name;
    void (*run)(Test *t);
    struct TestCase *next;
} TestCase;

void test_register(TestCase *test_case);
const TestCase *test_cases(void);
void test_run(const TestCase *test_case, Ranks *ranks, Device *device, Device *cpu, Test *t);
void test_fail(Test *t, const char *file, int line, const char *format, ...) PRINTF_LIKE(4);

#define TEST(name)                                                                                 \
    static void name(Test *t);                                                                     \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static TestCase test_case = {__FILE__, #name, name, NULL};                                 \
        test_register(&test_case);                                                                 \
    }                                                                                              \
    static void name(Test *t)

#define CHECK_THAT(condition, ...)                                                                 \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            test_fail(t, __FILE__, __LINE__, __VA_ARGS__);                                         \
            return;                                                                                \
        }                                                                                          \
    } while (0)

#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)

// For a call that fills t->error.
#define CHECK_OK(call) CHECK_THAT(call, "%s: %s", #call, t->error.message)

// The call must fail as bad input, with `text` in its message.
#define CHECK_REFUSED(call, text)                                                                  \
    CHECK_THAT(!(call) && t->error.kind == ERROR_INPUT && strstr(t->error.message, text),          \
               "%s should be refused with '%s'; the error is '%s'", #call, text, t->error.message)

// NaN fails.
#define CHECK_NEAR(actual, expected, tolerance)                                                    \
    do {                                                                                           \
        double got = (actual), wanted = (expected);                                                \
        CHECK_THAT(fabs(got - wanted) <= (tolerance), "%s is %.9g, not %.9g", #actual, got,        \
                   wanted);                                                                        \
    } while (0)

#define SKIP_UNLESS(condition)                                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            t->skipped = true;                                                                     \
            return;                                                                                \
        }                                                                                          \
    } while (0)

static inline bool test_is_emulated(const Test *t) {
    return strstr(t->queue->device->name, "emulator") != NULL;
}

// Makes every later call of CUDA fail with this cudaError_t, until it is given 0. It is NULL
// outside the emulator.
__attribute__((weak)) void emulator_set_sticky_error(int error);
enum { CUDA_INVALID_VALUE = 1, CUDA_INITIALIZATION_ERROR = 3, CUDA_ILLEGAL_ADDRESS = 700 };

// These three abort if the device fails, and their memory lasts until the test ends.
// Device memory holding a copy of `initial`, or undefined bytes if that is NULL.
void *test_buffer(Test *t, const void *initial, size_t bytes);
// A host copy of device memory, after waiting for the queue.
void *test_fetch(Test *t, const void *device_memory, size_t bytes);
// Zeroed host memory.
void *test_allocate(Test *t, size_t bytes);

// Calls `close` on `object` when the test ends, before any memory handed out earlier is freed.
void test_defer(Test *t, void (*close)(void *object), void *object);

// The buffer of a plan that checkpoints hold under this name, or NULL.
static inline const Buffer *test_saved_buffer(const Memory *memory, const char *name) {
    for (int i = 0; i < memory->count; i++)
        if (memory->buffers[i]->saved_as && !strcmp(memory->buffers[i]->saved_as, name))
            return memory->buffers[i];
    return NULL;
}

// `count` host floats, uniform in (-scale, scale), which `seed` fixes.
float *test_random(Test *t, int64_t count, float scale, uint64_t seed);

// |actual - expected| / |expected|, in the Euclidean norm.
double test_distance(const float *actual, const float *expected, int64_t count);

#endif
