// The tensor instructions, against plain loops.
#include "hotloop/maths.h"
#include "tests/emulator/checks/probe.h"
#include "tests/support/harness.h"

static void *run(Test *t, ProbeKernel *kernel, unsigned lanes, Probe probe, size_t bytes) {
    t->failed |= probe_launch(t->queue->stream, kernel, 1, lanes, 4096, probe) != cudaSuccess;
    return test_fetch(t, probe.out, bytes);
}

TEST(bf16_rounds_to_nearest_even) {
    SKIP_UNLESS(t->queue->device->capability >= 80);
    const float in[] = {1 + 0x1p-8f, 1 + 0x3p-8f, -2, 1 + 0x1.01p-8f, NAN, -INFINITY, 3.4e38f, 0};
    const uint32_t expected[] = {0x3f823f80, 0x3f823f80, 0x3f81c000, 0x3f810000,
                                 0xff807fff, 0x00007fff, 0x00007f80, 0x00007f80};
    Probe probe = {test_buffer(t, NULL, sizeof expected), test_buffer(t, in, sizeof in), 0};
    CHECK(!memcmp(run(t, pack_pairs, 4, probe, sizeof expected), expected, sizeof expected));
}

TEST(mma_is_a_matrix_product) {
    SKIP_UNLESS(t->queue->device->capability >= 80);
    uint16_t halves[2 * 16 * DEPTH];
    float *a = test_random(t, COUNT_OF(halves), 1, 1), *b = a + 16 * DEPTH;
    float *c = test_random(t, 256, 1, 2);
    for (int i = 0; i < COUNT_OF(halves); i++) {
        halves[i] = hl_float_bits(a[i]) >> 16;
        a[i] = hl_bits_float((uint32_t)halves[i] << 16);
    }
    for (int by_ldmatrix = 0; by_ldmatrix < 2; by_ldmatrix++) {
        Probe probe = {test_buffer(t, c, 1024), test_buffer(t, halves, sizeof halves), by_ldmatrix};
        const float *out = run(t, matrix_product, 32, probe, 1024);
        for (int i = 0; i < 256; i++) {
            double sum = c[i];
            for (int k = 0; k < DEPTH; k++)
                sum += (double)a[i / 16 * DEPTH + k] * b[k * 16 + i % 16];
            CHECK_NEAR(out[i], sum, 1e-5);
        }
    }
}

TEST(stmatrix_undoes_ldmatrix) {
    SKIP_UNLESS(t->queue->device->capability >= 80);
    uint16_t in[256];
    for (int i = 0; i < 256; i++) in[i] = 251 * i;
    for (int transposed = 0; transposed < 2; transposed++) {
        Probe probe = {test_buffer(t, NULL, sizeof in), test_buffer(t, in, sizeof in), transposed};
        const uint16_t *out = run(t, matrix_round_trip, 32, probe, sizeof in);
        for (int i = 0; i < 256; i++) {
            int row = 7 - i / 8 % 8, column = i % 8;
            CHECK(out[i] == in[i / 64 * 64 + (transposed ? 8 * column + row : 8 * row + column)]);
        }
    }
}
