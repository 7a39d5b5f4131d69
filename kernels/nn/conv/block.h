// A convolution together with the operations that are fused into it.
#ifndef KERNELS_NN_CONV_BLOCK_H
#define KERNELS_NN_CONV_BLOCK_H

#include "kernels/device/conv.h"
#include "kernels/nn/layer.h"

enum { POOL_SIDE = 3, POOL_STRIDE = 2 };
enum { MAX_PLAIN_BLOCKS = 16 }; // of a stack without batch normalisation

// out = dropout(relu(pool(batch_norm(convolve(in) + biases) + skip))), where all but the
// convolution and its biases are optional. Sizes include padding. A dense layer is a convolution of
// one pixel.
typedef struct {
    const char *name;
    Layer layer; // weights are [outputs][window.height][window.width][in.channels]
    Extent in, convolved, out;
    int32_t planes; // channels of `in` that are not padding
    Window window;
    Window pool; // zeros if there is none
    bool dense, relu, relu_input;
    // The skip is the input of the block before: after its ReLU with batch normalisation, as in a
    // ResNet, and otherwise ahead of it, as in IMPALA's network.
    bool residual;
    bool starts_skip; // the next block is residual
    bool normalized;
    int64_t gains, shifts, statistics; // offsets, for batch normalisation
    float dropout;
} ConvBlock;

// On the device: [rows][depth] pointers, each 16-byte aligned, to [height][width][channels / depth]
// bytes, or NULL for zeros. A pixel's channels are those of frame 0, then those of frame 1, and so
// on.
typedef struct {
    const uint8_t **frames;
    int32_t depth;
} FrameStack;

#endif
