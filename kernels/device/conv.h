// Describes a 2-D convolution for any implementation. Feature maps are NHWC, and N is `rows`.
#ifndef KERNELS_DEVICE_CONV_H
#define KERNELS_DEVICE_CONV_H

#include "hotloop/core.h"

// The shape of one sample's feature map.
typedef struct {
    int32_t height, width, channels;
} Extent;

// Output (y, x) reads the window that starts at input (y stride - top, x stride - left). The
// output's extent implies the bottom and right padding, so any padding rule can be stated.
typedef struct {
    int32_t height, width, stride, top, left;
} Window;

HL_FN int32_t extent_pixels(Extent extent) { return extent.height * extent.width; }
HL_FN int64_t extent_size(Extent extent) {
    return (int64_t)extent_pixels(extent) * extent.channels;
}

typedef enum {
    CONV_FORWARD, // y = relu(x * w + skip + biases); skip, biases and relu are optional
    CONV_DGRAD,   // y holds dL/dy; writes dL/dx to x
    CONV_WGRAD    // y holds dL/dy; writes dL/dw to w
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
    bool bf16; // every array is bf16 instead of fp32
} Convolution;

HL_FN int32_t convolution_fan_in(const Convolution *c) {
    return c->window.height * c->window.width * c->in.channels;
}

HL_FN int64_t convolution_weights(const Convolution *c) {
    return (int64_t)c->out.channels * convolution_fan_in(c);
}

#endif
