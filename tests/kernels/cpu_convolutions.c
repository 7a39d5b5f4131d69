// A CPU's two ways to convolve a board, against the definition.
#include "kernels/nn/cpu/direct.h"
#include "kernels/nn/cpu/winograd.h"
#include "tests/support/harness.h"

enum { ROWS = 14 };

// Adds to all three gradients at once. `w` is [out][taps][in].
static void plain_convolve(const Convolution *c, const float *w, float *const *results) {
    const float *x = c->x, *y = c->y;
    for (int64_t at = 0; at < ROWS * extent_size(c->out); at++)
        for (int64_t i = 0; i < convolution_fan_in(c); i++) {
            const int64_t pixel = at / c->out.channels, tap = i / c->in.channels;
            const int64_t down = pixel / c->out.width % c->out.height + tap / 3 - c->window.top;
            const int64_t across = pixel % c->out.width + tap % 3 - c->window.left;
            if (down < 0 || down >= c->in.height || across < 0 || across >= c->in.width) continue;
            const int64_t from =
                ((pixel / extent_pixels(c->out) * c->in.height + down) * c->in.width + across) *
                    c->in.channels +
                i % c->in.channels;
            const int64_t weight = at % c->out.channels * convolution_fan_in(c) + i;
            results[CONV_FORWARD][at] += w[weight] * x[from];
            results[CONV_DGRAD][from] += w[weight] * y[at];
            results[CONV_WGRAD][weight] += x[from] * y[at];
        }
}

static void check_shape(Test *t, Extent in, int32_t outputs, int32_t margin, bool gains) {
    Convolution shape = {.rows = ROWS,
                         in,
                         {in.height + 2 * margin - 2, in.width + 2 * margin - 2, outputs},
                         {3, 3, 1, margin, margin}};
    const int64_t counts[] = {ROWS * extent_size(shape.out), ROWS * extent_size(in),
                              convolution_weights(&shape)};
    float *w = test_random(t, counts[2], 1, 3),
          *transposed = test_allocate(t, sizeof(float) * counts[2]), *expected[3];
    shape.y = test_random(t, counts[0], 1, 1), shape.x = test_random(t, counts[1], 1, 2);
    for (int d = 0; d < 3; d++) expected[d] = test_allocate(t, sizeof(float) * counts[d]);
    for (int64_t i = 0; i < counts[2]; i++)
        transposed[i % convolution_fan_in(&shape) * outputs + i / convolution_fan_in(&shape)] =
            w[i];
    plain_convolve(&shape, w, expected);
    CHECK((winograd_weights(&shape) > 0) == gains);
    for (int way = 0; way < (gains ? 5 : 3); way++) {
        Convolution c = shape;
        c.direction = way % 3, c.w = c.direction == CONV_FORWARD ? transposed : w;
        void **results[] = {&c.y, &c.x, &c.w};
        const float *found = *results[c.direction] = test_random(t, counts[c.direction], 1, 4);
        float *transformed = test_allocate(t, sizeof(float) * winograd_weights(&c) + 1);
        if (way < 3) cpu_convolve(&(CpuConvolution){c, in.channels, NULL}, t->cpu);
        else
            winograd_load(&c, transformed, t->cpu),
                winograd_convolve(&c, transformed, NULL, t->cpu);
        CHECK_NEAR(test_distance(found, expected[c.direction], counts[c.direction]), 0, 1e-5);
    }
}

TEST(every_kind_of_tile_and_panel_gives_the_convolution) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    check_shape(t, (Extent){8, 8, 80}, 80, 1, true);
    check_shape(t, (Extent){6, 7, 16}, 16, 1, true);
    check_shape(t, (Extent){7, 5, 32}, 32, 1, true);
    check_shape(t, (Extent){1, 2, 16}, 16, 1, true);
    check_shape(t, (Extent){32, 31, 16}, 16, 1, true);
    check_shape(t, (Extent){4, 3, 272}, 272, 0, false);
    check_shape(t, (Extent){5, 4, 16}, 48, 1, false);
}
