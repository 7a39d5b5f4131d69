// What one core does to a sample's maps between products. Channels are a multiple of 16.
#ifndef KERNELS_NN_CPU_MAPS_H
#define KERNELS_NN_CPU_MAPS_H

#include "kernels/device/vector.h"
#include "kernels/nn/conv/block.h"

// The input with its padding, as the layer's windows see it.
Extent map_padded(const ConvBlock *layer);
// Where row y of the input starts in that.
int64_t map_padded_row(const ConvBlock *layer, int32_t y);

// Puts the input, rectified if the layer says so, inside its padding.
void map_pad(const ConvBlock *layer, float *padded, const float *input);
// The gradient of that: gradients (+)= padded_grads, where the ReLU let `padded` through.
void map_unpad(const ConvBlock *layer, float *grads, const float *padded_grads, const float *padded,
               bool add);

// `argmax` says which of its window's taps each output is.
void map_pool(const ConvBlock *layer, float *out, uint8_t *argmax, const float *convolved);
void map_unpool(const ConvBlock *layer, float *grads, const float *out_grads,
                const uint8_t *argmax);

// rows (+)= row, for each of `count` rows
static inline void put_in_rows(float *rows, const float *row, int64_t count, int32_t width,
                               bool add) {
    for (int64_t i = 0; i < count; i++, rows += width)
        for (int32_t c = 0; c < width; c += VECTOR_WIDTH)
            vector_put(rows + c, vector_load(row + c), add);
}

// row += the sum of `count` rows
void rows_sum(float *row, const float *rows, int64_t count, int32_t width);

#endif
