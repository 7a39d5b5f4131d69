// The shape of a trunk: convolutions, pools and residual blocks, and then one dense layer.
#ifndef KERNELS_NN_OLD_TRUNK_LAYOUT_H
#define KERNELS_NN_OLD_TRUNK_LAYOUT_H

#include "kernels/device/conv.h"
#include "kernels/nn/layer.h"

typedef enum { TRUNK_NONE, TRUNK_NATURE, TRUNK_IMPALA, TRUNK_SHALLOW, TRUNK_DEEP } TrunkKind;

enum { TRUNK_MAX_LAYERS = 16, TRUNK_MAX_CHANNELS = 64, TRUNK_MAX_SIDE = 1024 };
enum { POOL_SIDE = 3, POOL_STRIDE = 2 };

// out = pool(convolve(relu(input)) + biases + skip), where all but the convolution are optional.
// The dense layer is the last: its window is its whole input, and a ReLU follows it.
typedef struct {
    Layer layer;   // weights are [outputs][window.height][window.width][in.channels]
    char name[32]; // PyTorch's key below the extractor
    Extent in, convolved, out;
    Window window;
    Window pool;   // of POOL_SIDE and POOL_STRIDE, or zeros if there is none
    bool relu;     // the input passes through a ReLU
    bool residual; // skip is the input of the layer before, ahead of its ReLU
} TrunkLayer;

typedef struct {
    TrunkKind kind;
    int32_t height, width, channels, features;
    int32_t depth;
    TrunkLayer layers[TRUNK_MAX_LAYERS];
} Trunk;

typedef struct TrunkPass TrunkPass;

// On the device: [rows][depth] pointers, each 16-byte aligned, to [height][width][channels / depth]
// bytes, or NULL for zeros. A pixel's channels are those of frame 0, then those of frame 1, and so
// on. The network sees bytes / 255.
typedef struct {
    const uint8_t **frames;
    int32_t depth;
} FrameStack;

// Whether the layer's input skips it and the next. That layer is rectified.
HL_FN bool trunk_opens_block(const Trunk *trunk, int32_t layer) {
    return layer + 1 < trunk->depth && trunk->layers[layer + 1].residual;
}

#if !HL_GPU
#include "base/error.h"

// Reserves the parameters at the end of a buffer of *size. TRUNK_NONE has no layers.
bool trunk_lay_out(Trunk *trunk, TrunkKind kind, int32_t height, int32_t width, int32_t channels,
                   int32_t features, int64_t *size, Error *error);

// The rank and shape of a layer's weights in PyTorch.
int32_t trunk_torch_shape(const Trunk *trunk, int32_t layer, int64_t shape[4]);
// Where element i of PyTorch's tensor lies among the layer's weights.
int64_t trunk_torch_index(const Trunk *trunk, int32_t layer, int64_t i);
#endif

#endif
