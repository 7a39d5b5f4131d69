// The first layer's input on a GPU. Squares of pixels as wide as its stride are folded into
// channels, which are padded to a multiple of eight. NatureCNN's 8 x 8 windows over 4 channels so
// become 2 x 2 over 64 at stride 1, a shape that tensor cores take well. The bytes stay whole
// numbers, which bf16 holds exactly, and the weights are divided by 255 in their place.
#ifndef KERNELS_IMAGE_GPU_FOLD_H
#define KERNELS_IMAGE_GPU_FOLD_H

#include "kernels/device/numbers.h"
#include "kernels/image/trunk_layout.h"

typedef struct {
    int32_t side; // of a square; 1 if the layer's shape allows no folding
    Extent picture, folded;
    Window window; // over the folded map
} Fold;

// Where weight i over the folded map is among the layer's own, or -1 for padding.
HL_FN int32_t fold_weight(const Fold *fold, int32_t i) {
    const Window w = fold->window;
    const int32_t span = fold->side * fold->picture.channels; // of a square's line
    const int32_t channel = i % fold->folded.channels, tap = i / fold->folded.channels;
    if (channel >= fold->side * span) return -1;
    const int32_t line = tap / w.width * fold->side + channel / span; // over all outputs
    return (line * w.width + tap % w.width) * span + channel % span;
}

typedef struct {
    Fold fold;
    Pictures pictures;
    void *map;
    int32_t bands, band_height; // of folded lines, a team for each
    int32_t frame_scratch;      // bytes
    bool narrow;
} Folding;

DECLARE_KERNEL(fold_band, Folding)

#if !HL_GPU
Fold fold_of(const TrunkLayer *first);
void fold_pictures(const Fold *fold, Pictures pictures, int32_t rows, void *map, bool narrow,
                   Queue *queue);
#endif

#endif
