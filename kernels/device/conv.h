// A convolution of maps that are [rows][height][width][channels], as its implementations see it.
#ifndef KERNELS_DEVICE_CONV_H
#define KERNELS_DEVICE_CONV_H

#include "hotloop/core.h"

// One row's map.
typedef struct {
    int32_t height, width, channels;
} Extent;

// Output (y, x) sees the inputs from (y stride - top, x stride - left) on. The output's extent
// implies the padding at the far edges, so any rule of padding can be stated.
typedef struct {
    int32_t height, width, stride, top, left;
} Window;

HL_FN int32_t extent_pixels(Extent extent) { return extent.height * extent.width; }
HL_FN int64_t extent_size(Extent extent) {
    return (int64_t)extent_pixels(extent) * extent.channels;
}

typedef enum {
    CONV_FORWARD, // y = relu(x * w + skip + biases), where all after the product is optional
    CONV_DGRAD,   // x = the gradient by x, where y is that by y
    CONV_WGRAD    // the same for w
} ConvDirection;

// Channels are multiples of 8, and arrays are aligned to 16 bytes.
typedef struct {
    ConvDirection direction;
    int32_t rows;
    Extent in, out; // of x and y
    Window window;
    void *x, *y;
    void *w; // [out.channels][window.height][window.width][in.channels]
    void *skip, *biases;
    bool relu;
    bool bf16; // all are bf16, and not fp32
} Convolution;

HL_FN int32_t convolution_fan_in(const Convolution *c) {
    return c->window.height * c->window.width * c->in.channels;
}

HL_FN int64_t convolution_weights(const Convolution *c) {
    return (int64_t)c->out.channels * convolution_fan_in(c);
}

#endif
