// Space-to-depth for the first layer on a GPU. Squares of pixels as wide as its stride become
// channels, which are padded to a multiple of eight. NatureCNN's 8 x 8 windows over 4 channels so
// become 2 x 2 over 64 at stride 1, a shape that suits tensor cores. The bytes stay integers, which
// bf16 holds exactly, and the weights are divided by 255 instead.
#ifndef KERNELS_NN_GPU_SPACE_TO_DEPTH_H
#define KERNELS_NN_GPU_SPACE_TO_DEPTH_H

#include "kernels/device/numbers.h"
#include "kernels/nn/conv/block.h"

typedef struct {
    int32_t side; // of a square; 1 if the layer's shape allows no space-to-depth
    Extent image, packed;
    Window window; // over the packed map
} SpaceToDepth;

// The layer's own index of weight i over the packed map, or -1 for padding.
HL_FN int32_t space_to_depth_weight(const SpaceToDepth *s2d, int32_t i) {
    const Window w = s2d->window;
    const int32_t span = s2d->side * s2d->image.channels; // of a square's line
    const int32_t channel = i % s2d->packed.channels, tap = i / s2d->packed.channels;
    if (channel >= s2d->side * span) return -1;
    const int32_t line = tap / w.width * s2d->side + channel / span; // over all outputs
    return (line * w.width + tap % w.width) * span + channel % span;
}

typedef struct {
    SpaceToDepth s2d;
    FrameStack images;
    void *map;
    int32_t bands, band_height; // of packed lines; a team for each band
    int32_t frame_scratch;      // bytes
    bool bf16;
} SpaceToDepthArgs;

DECLARE_KERNEL(space_to_depth, SpaceToDepthArgs)

#if !HL_GPU
SpaceToDepth space_to_depth_of(const ConvBlock *first);
void space_to_depth_run(const SpaceToDepth *s2d, FrameStack images, int32_t rows, void *map,
                        bool bf16, Queue *queue);
#endif

#endif
