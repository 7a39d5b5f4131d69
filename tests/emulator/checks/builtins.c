// CUDA's built-in variables and functions, against their definitions.
#include <time.h>
#include <unistd.h>

#include "tests/emulator/checks/probe.h"
#include "tests/support/harness.h"

// Runs the kernel on `bytes` of zeros and returns what it made of them.
static void *run(Test *t, ProbeKernel *kernel, unsigned blocks, unsigned lanes, const void *in,
                 size_t bytes) {
    Probe probe = {test_buffer(t, test_allocate(t, bytes), bytes), in, 0};
    t->failed |= probe_launch(t->queue->stream, kernel, blocks, lanes, 0, probe) != cudaSuccess;
    return test_fetch(t, probe.out, bytes);
}

TEST(every_thread_of_a_3d_grid_has_its_own_indices) {
    enum { THREADS = 5 * 3 * 4, BLOCKS = 2 * 3 * 2 };
    Probe probe = {test_buffer(t, NULL, sizeof(int) * THREADS * BLOCKS), NULL, 0};
    void *parameters[] = {&probe, &(int64_t){0}};
    CHECK(cudaLaunchKernel(probe_address(coordinates), (dim3){2, 3, 2}, (dim3){5, 3, 4}, parameters,
                           0, t->queue->stream) == cudaSuccess);
    const int *out = test_fetch(t, probe.out, sizeof(int) * THREADS * BLOCKS);
    for (int b = 0; b < BLOCKS; b++)
        for (int i = 0; i < THREADS; i++)
            CHECK(*out++ == (b / 6 << 20 | b / 2 % 3 << 16 | b % 2 << 12 | i / 15 << 8 |
                             i / 5 % 3 << 4 | i % 5));
}

TEST(shuffles_read_the_right_lane) {
    const Shuffled *out = run(t, shuffles, 1, 64, NULL, 64 * sizeof *out);
    for (int i = 0; i < 64; i++) {
        CHECK(out[i].butterfly == (i ^ 5) + 1e-12);
        CHECK(out[i].indexed == (int64_t)(i / 32 * 32 + 3 * i % 32) << 40);
        CHECK(out[i].segment == i - i % 8 + 2);
        CHECK(out[i].up == (i % 32 < 3 ? i : i - 3));
        CHECK(out[i].down == (i % 16 > 12 ? i : i + 3));
        CHECK(out[i].in_branch == (i % 2 ? i ^ 2 : -(i ^ 4)));
    }
}

TEST(votes_count_the_lanes_that_take_part) {
    const Voted *out = run(t, votes, 1, 64, NULL, 64 * sizeof *out);
    for (int i = 0; i < 64; i++) {
        CHECK(out[i].ballot == (i < 32 ? 0x49249249 : 0x92492492));
        CHECK(out[i].of_half == (i % 32 < 16 ? 0xaaaa : 0xaaaa0000));
        CHECK(out[i].of_survivors == (i % 32 < 20 ? 0xfffff : 0));
        CHECK(out[i].any == (i >= 32) && out[i].all == (i < 32));
    }
}

TEST(bits_are_counted) {
    const uint32_t words[] = {0, 1, 0x80000000, 0x00f00f00};
    const int32_t expected[] = {0, 0, 32, 1, 1, 31, 1, 32, 0, 8, 9, 8};
    const void *in = test_buffer(t, words, sizeof words);
    CHECK(!memcmp(run(t, bit_functions, 1, 4, in, sizeof expected), expected, sizeof expected));
}

TEST(approximations_keep_within_their_stated_errors) {
    float *x = test_random(t, 256, 6, 1);
    x[0] = NAN;
    const float *out = run(t, approximations, 1, 256, test_buffer(t, x, 1024), 4096);
    for (int j = 0; j < 4; j++) CHECK(isnan(out[j]));
    for (int i = 1; i < 256; i++) {
        double exact = x[i];
        CHECK_NEAR(out[4 * i] / tanh(exact), 1, 0x1p-11);
        CHECK_NEAR(out[4 * i + 1] / exp(exact), 1, 10 * 0x1p-23);
        CHECK_NEAR(out[4 * i + 2], log(fabs(exact)), 2e-6);
        CHECK_NEAR(out[4 * i + 3] * exact / 3, 1, 2 * 0x1p-23);
    }
}

TEST(atomics_combine_every_thread) {
    const int32_t *out = run(t, atomics, 3, 40, NULL, 3 * sizeof *out);
    CHECK(out[0] == 119 * 120 / 2 && out[1] == 69 && out[2] == 254);
}

// The host's clock brackets the two readings. A GPU's may tick as seldom as each millisecond.
TEST(the_global_clock_counts_nanoseconds) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    const uint64_t *first = run(t, read_clock, 1, 1, NULL, sizeof *first);
    usleep(20000);
    const uint64_t *second = run(t, read_clock, 1, 1, NULL, sizeof *second);
    clock_gettime(CLOCK_MONOTONIC, &end);
    double most = 1e9 * (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec);
    CHECK(*second - *first >= 19e6 && *second - *first <= most + 1e6);
}
