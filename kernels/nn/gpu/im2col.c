#include "kernels/nn/gpu/im2col.h"

#include "kernels/nn/gpu/maps.h"

HL_FN void gather(const Im2col *a, int64_t row, int32_t column, bool bf16) {
    const Convolution *c = &a->convolution;
    const Window w = c->window;
    const Extent patches = {c->out.height, c->out.width, convolution_fan_in(c)};
    const Extent patch = {w.height, w.width, c->in.channels};
    const ChannelGroup out = channel_group_of(patches, column),
                       tap = channel_group_of(patch, out.eight);
    const int32_t y = out.y * w.stride + tap.y - w.top, x = out.x * w.stride + tap.x - w.left;
    const int64_t from = row * group_count(c->in) + channel_group_index(c->in, y, x, tap.eight);
    float8_store(a->patches, row * a->columns + column,
                 channel_group_exists(c->in, y, x) ? float8_load(c->x, from, bf16) : float8_of(0),
                 bf16);
}

HL_FN void im2col(const Im2col *a, int64_t row, int32_t column) {
    FOR_DTYPE(a->convolution.bf16, gather, a, row, column);
}
CELL_KERNEL(im2col, Im2col)

// Each input gathers from the windows that cover it, so no sum needs an atomic.
HL_FN void scatter(const Im2col *a, int64_t row, int32_t column, bool bf16) {
    const Convolution *c = &a->convolution;
    const Window w = c->window;
    const Extent patches = {c->out.height, c->out.width, convolution_fan_in(c)};
    const Extent patch = {w.height, w.width, c->in.channels};
    const ChannelGroup at = channel_group_of(c->in, column);
    const int32_t down = at.y + w.top, across = at.x + w.left;
    const int32_t last_y = MIN(down / w.stride, c->out.height - 1);
    const int32_t last_x = MIN(across / w.stride, c->out.width - 1);
    const void *own = numbers_at(a->patches, row * extent_size(patches), bf16);
    Float8 sum = float8_of(0);
    for (int32_t y = last_y; y >= 0 && down - y * w.stride < w.height; y--)
        for (int32_t x = last_x; x >= 0 && across - x * w.stride < w.width; x--) {
            int32_t tap =
                channel_group_index(patch, down - y * w.stride, across - x * w.stride, at.eight);
            sum = float8_add(sum, float8_load(own, channel_group_index(patches, y, x, tap), bf16));
        }
    float8_store(c->x, row * a->columns + column, sum, bf16);
}

HL_FN void col2im(const Im2col *a, int64_t row, int32_t column) {
    FOR_DTYPE(a->convolution.bf16, scatter, a, row, column);
}
CELL_KERNEL(col2im, Im2col)

#if !HL_GPU
static int64_t patch_bytes(const Convolution *c) {
    return number_bytes(c->bf16) * extent_pixels(c->out) * convolution_fan_in(c);
}

int64_t im2col_row_bytes(const Convolution *convolution) {
    return patch_bytes(convolution) + (int64_t)sizeof(float) * extent_size(convolution->out);
}

Convolution convolution_rows(const Convolution *convolution, int64_t first, int64_t count) {
    Convolution c = *convolution;
    c.rows = (int32_t)count;
    c.x = numbers_at(c.x, first * extent_size(c.in), c.bf16);
    c.y = numbers_at(c.y, first * extent_size(c.out), c.bf16);
    c.skip = numbers_at(c.skip, first * extent_size(c.out), c.bf16);
    return c;
}

static void convolve_chunk(Convolution c, const Blas *blas, uint8_t *workspace, bool add,
                           Queue *queue) {
    const int32_t pixels = c.rows * extent_pixels(c.out), inputs = convolution_fan_in(&c);
    const int32_t outputs = c.out.channels;
    // A 1 x 1 convolution at stride 1 needs no im2col: the input is already the patch matrix.
    const bool plain = inputs == c.in.channels && extent_pixels(c.in) == extent_pixels(c.out) &&
                       c.window.stride == 1;
    void *patches = plain ? c.x : workspace;
    if (c.direction == CONV_DGRAD) {
        blas_gemm_mixed(blas, queue,
                        &(MixedGemm){patches, c.y, c.w, pixels, inputs, outputs, .bf16 = c.bf16,
                                     .bf16_result = c.bf16});
        if (!plain)
            col2im_launch(queue, grid_items((int64_t)c.rows * group_count(c.in), 1),
                          &(Im2col){c, patches, group_count(c.in)});
        return;
    }
    if (!plain)
        im2col_launch(queue, grid_items((int64_t)pixels * (inputs / 8), 1),
                      &(Im2col){c, patches, extent_pixels(c.out) * (inputs / 8)});
    if (c.direction == CONV_WGRAD) {
        blas_gemm_mixed(blas, queue,
                        &(MixedGemm){c.w, c.y, patches, outputs, inputs, pixels,
                                     .a_transposed = true, .bf16 = c.bf16, .add = add});
        return;
    }
    void *sums = workspace + c.rows * patch_bytes(&c);
    blas_gemm_mixed(blas, queue,
                    &(MixedGemm){sums, patches, c.w, pixels, outputs, inputs, .b_transposed = true,
                                 .bf16 = c.bf16});
    map_epilogue_launch(
        queue, grid_items((int64_t)pixels * (outputs / 8), 1),
        &(Epilogue){c.y, sums, c.skip, c.biases, outputs / 8, c.relu, .bf16 = c.bf16});
}

void im2col_convolve(const Convolution *convolution, const Blas *blas, Workspace workspace,
                     Queue *queue) {
    const int64_t rows = convolution->rows, most = workspace.bytes / im2col_row_bytes(convolution);
    for (int64_t row = 0; row < rows; row += most)
        convolve_chunk(convolution_rows(convolution, row, MIN(most, rows - row)), blas,
                       workspace.start, row > 0, queue);
}
#endif
