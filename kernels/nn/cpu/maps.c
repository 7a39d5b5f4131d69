#include "kernels/nn/cpu/maps.h"

#include <string.h>

#include "kernels/device/kernel.h"

typedef int32_t Bits __attribute__((vector_size(sizeof(Vector))));
typedef uint8_t Bytes __attribute__((vector_size(VECTOR_WIDTH), may_alias, aligned(1)));

Extent map_padded(const ConvBlock *layer) {
    const Window w = layer->window;
    return (Extent){
        MAX(w.top + layer->in.height, (layer->convolved.height - 1) * w.stride + w.height),
        MAX(w.left + layer->in.width, (layer->convolved.width - 1) * w.stride + w.width),
        layer->in.channels};
}

int64_t map_padded_row(const ConvBlock *layer, int32_t y) {
    return ((int64_t)(y + layer->window.top) * map_padded(layer).width + layer->window.left) *
           layer->in.channels;
}

void map_pad(const ConvBlock *layer, float *padded, const float *input) {
    const int32_t length = layer->in.width * layer->in.channels;
    const Vector floor = vector_of(layer->relu_input ? 0 : -INFINITY);
    for (int32_t y = 0; y < layer->in.height; y++, input += length) {
        float *row = padded + map_padded_row(layer, y);
        for (int32_t i = 0; i < length; i += VECTOR_WIDTH)
            vector_store(row + i, vector_at_least(vector_load(input + i), floor));
    }
}

void map_unpad(const ConvBlock *layer, float *grads, const float *padded_grads, const float *padded,
               bool add) {
    const int32_t length = layer->in.width * layer->in.channels;
    const Vector floor = vector_of(layer->relu_input ? 0 : -INFINITY);
    for (int32_t y = 0; y < layer->in.height; y++, grads += length) {
        int64_t row = map_padded_row(layer, y);
        for (int32_t i = 0; i < length; i += VECTOR_WIDTH) {
            Vector grad = (Vector)((Bits)vector_load(padded_grads + row + i) &
                                   (vector_load(padded + row + i) > floor));
            vector_put(grads + i, grad, add);
        }
    }
}

// As in PyTorch, the first of equals wins, and NaN beats any number.
static void pool_window(const ConvBlock *layer, float *out, uint8_t *argmax, const float *convolved,
                        int32_t top, int32_t left) {
    const Window w = layer->pool;
    const Extent in = layer->convolved;
    for (int32_t c = 0; c < in.channels; c += VECTOR_WIDTH) {
        Vector best = vector_of(-INFINITY);
        Bits best_tap = (Bits){0} + MAX(-top, 0) * w.width + MAX(-left, 0);
        for (int32_t y = MAX(top, 0); y < MIN(top + w.height, in.height); y++)
            for (int32_t x = MAX(left, 0); x < MIN(left + w.width, in.width); x++) {
                Vector value = vector_load(convolved + (y * in.width + x) * in.channels + c);
                Bits wins = (value > best) | (value != value); // NOLINT(misc-redundant-expression)
                best = (Vector)(((Bits)value & wins) | ((Bits)best & ~wins));
                best_tap = (wins & ((y - top) * w.width + x - left)) | (best_tap & ~wins);
            }
        vector_store(out + c, best);
        *(Bytes *)(argmax + c) = __builtin_convertvector(best_tap, Bytes);
    }
}

void map_pool(const ConvBlock *layer, float *out, uint8_t *argmax, const float *convolved) {
    const Window w = layer->pool;
    int64_t at = 0;
    for (int32_t y = 0; y < layer->out.height; y++)
        for (int32_t x = 0; x < layer->out.width; x++, at += layer->out.channels)
            pool_window(layer, out + at, argmax + at, convolved, y * w.stride - w.top,
                        x * w.stride - w.left);
}

void map_unpool(const ConvBlock *layer, float *grads, const float *out_grads,
                const uint8_t *argmax) {
    const Window w = layer->pool;
    const Extent in = layer->convolved, out = layer->out;
    int32_t taps[UINT8_MAX + 1] = {0};
    for (int32_t tap = 0; tap < w.height * w.width; tap++)
        taps[tap] = ((tap / w.width - w.top) * in.width + tap % w.width - w.left) * in.channels;
    memset(grads, 0, sizeof(float) * extent_size(in));
    for (int32_t y = 0; y < out.height; y++)
        for (int32_t x = 0; x < out.width; x++) {
            float *corner = grads + (y * in.width + x) * w.stride * in.channels;
            for (int32_t c = 0; c < in.channels; c++) corner[taps[*argmax++] + c] += *out_grads++;
        }
}

void rows_sum(float *row, const float *rows, int64_t count, int32_t width) {
    enum { VECTORS = 16 / VECTOR_WIDTH };
    for (int32_t c = 0; c < width; c += 16) {
        Vector sums[VECTORS] = {0};
        for (int64_t i = 0; i < count; i++)
            for (int v = 0; v < VECTORS; v++)
                sums[v] += vector_load(rows + i * width + c + v * VECTOR_WIDTH);
        put_in_rows(row + c, (const float *)sums, 1, 16, true);
    }
}
