#include "tools/bench/roofline.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "kernels/device/vector.h"
#include "kernels/device/workers.h"

// FLOP of a multiprocessor in a cycle. In bf16 they are those of dense products with fp32 sums.
static const struct {
    int capability, fp32, bf16;
} processors[] = {{75, 128, 0},    {80, 128, 2048},  {86, 256, 1024}, {89, 256, 1024},
                  {90, 256, 4096}, {100, 256, 8192}, {120, 256, 1024}};

// 0 for an architecture that is not in the table.
static double gpu_arithmetic(const Device *device, bool bf16) {
    double cycles = 1e3 * device->specs.clock_khz * device->processors;
    // GeForce cards sum in fp32 at half the rate.
    double tensor_share = strstr(device->name, "GeForce") ? 0.5 : 1;
    for (int i = 0; i < COUNT_OF(processors); i++)
        if (processors[i].capability == device->capability)
            return cycles * (bf16 ? tensor_share * processors[i].bf16 : processors[i].fp32);
    return 0;
}

// Two transfers a cycle.
static double gpu_bandwidth(const Device *device) {
    return 2e3 * device->specs.memory_khz * device->specs.bus_bits / 8;
}

// Twelve sums in flight keep two multiply-add units busy, and fit sixteen registers.
enum { CHAINS = 12, LINKS = 1 << 14, PIECES_A_THREAD = 32, LONG_PIECE_NANOSECONDS = 100000 };

static inline __attribute__((always_inline)) void
chain_sums(const void *args, int64_t begin, int64_t end, void *scratch, bool bf16) {
    Vector factor = vector_of(*(const float *)args), sums[CHAINS];
    for (int i = 0; i < CHAINS; i++) sums[i] = vector_of((float)i);
    for (int64_t link = begin * LINKS; link < end * LINKS; link++) {
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            sums[i] = bf16 ? vector_dot_pairs(factor, factor, sums[i])
                           : vector_fma(sums[i], factor, factor);
    }
    for (int i = 1; i < CHAINS; i++) sums[0] += sums[i];
    vector_store(scratch, sums[0]);
}

static void multiply_add(const void *args, int64_t begin, int64_t end, void *scratch) {
    chain_sums(args, begin, end, scratch, false);
}

static void multiply_add_pairs(const void *args, int64_t begin, int64_t end, void *scratch) {
    chain_sums(args, begin, end, scratch, true);
}

typedef struct {
    float *buffer;
    int64_t floats, passes; // of each piece
} Stream;

static void store_vectors(const void *args, int64_t begin, int64_t end, void *scratch) {
    (void)scratch;
    const Stream s = *(const Stream *)args;
    for (int64_t pass = 0; pass < s.passes; pass++)
        for (int64_t i = begin * s.floats; i < end * s.floats; i += VECTOR_WIDTH)
            vector_store(s.buffer + i, vector_of((float)pass));
}

// memset may use non-temporal stores, which bypass the cache.
static void store_bytes(const void *args, int64_t begin, int64_t end, void *scratch) {
    (void)scratch;
    const Stream s = *(const Stream *)args;
    for (int64_t pass = 0; pass < s.passes; pass++)
        memset(s.buffer + begin * s.floats, (int)pass + 1,
               sizeof(float) * (size_t)((end - begin) * s.floats));
}

// Pieces a second in the quickest of several bursts, since other processes only ever slow one.
static double best_rate(const Device *device, WorkerTask *task, const void *args, double seconds) {
    int64_t pieces = (int64_t)PIECES_A_THREAD * device->processors;
    double least = INFINITY, deadline = clock_seconds() + seconds;
    for (int burst = 0; burst < MIN_SAMPLES || clock_seconds() < deadline; burst++) {
        double began = clock_seconds();
        workers_run(device->workers, task, args, pieces, LONG_PIECE_NANOSECONDS);
        least = fmin(least, clock_seconds() - began);
    }
    return (double)pieces / least;
}

static double cpu_arithmetic(const Device *device, bool bf16, double seconds) {
    const float factor = 0.5f;
    return (bf16 ? 4.0 : 2.0) * VECTOR_WIDTH * CHAINS * LINKS *
           best_rate(device, bf16 ? multiply_add_pairs : multiply_add, &factor, seconds);
}

// Measured over the workload's footprint, so that caches help both alike. 0 if allocation fails.
static double cpu_bandwidth(const Device *device, double footprint, double seconds) {
    enum { LINE_FLOATS = 16, LEAST_FLOATS = 1 << 16 };
    int64_t pieces = (int64_t)PIECES_A_THREAD * device->processors;
    Stream s = {.floats = MAX((int64_t)footprint / 4 / pieces / LINE_FLOATS, 1) * LINE_FLOATS};
    s.passes = DIVIDE_UP(LEAST_FLOATS, s.floats);
    s.buffer =
        aligned_alloc(sizeof(float) * LINE_FLOATS, sizeof(float) * (size_t)(pieces * s.floats));
    if (!s.buffer) return 0;
    double rate = fmax(best_rate(device, store_vectors, &s, seconds / 2),
                       best_rate(device, store_bytes, &s, seconds / 2));
    free(s.buffer);
    return 4 * rate * (double)(s.floats * s.passes);
}

static void lower(Roofline *roofline, const char *bound, double ceiling, double amount) {
    if (ceiling > 0 && (!roofline->bound || ceiling / amount < roofline->rate))
        *roofline = (Roofline){bound, ceiling, ceiling / amount, NULL};
}

Roofline bench_roofline(const Device *device, const Cost *cost, double seconds) {
    if (cost->unbounded) return (Roofline){.reason = cost->unbounded};
    Roofline roofline = {.reason = cost->flop + cost->bytes > 0 ? "the device's peak is not known"
                                                                : "its cost is not counted"};
    bool gpu = device->is_gpu;
    if (cost->flop > 0)
        lower(&roofline, cost->bf16 ? "bf16" : "fp32",
              gpu ? gpu_arithmetic(device, cost->bf16)
                  : cpu_arithmetic(device, cost->bf16, seconds),
              cost->flop);
    if (cost->bytes > 0 && (!gpu || cost->footprint > 2.0 * device->specs.cache_bytes))
        lower(&roofline, "memory",
              gpu ? gpu_bandwidth(device) : cpu_bandwidth(device, cost->footprint, seconds),
              cost->bytes);
    else if (cost->bytes > 0 && !roofline.bound)
        roofline.reason = "much of its output fits the cache";
    return roofline;
}
