// Eight channels of one pixel, which is what a GPU's thread takes of a map.
#ifndef KERNELS_IMAGE_SPOT_H
#define KERNELS_IMAGE_SPOT_H

#include "kernels/device/convolution.h"

typedef struct {
    int32_t y, x, eight;
} Spot;

HL_FN int32_t spot_count(Extent extent) { return extent_pixels(extent) * (extent.channels / 8); }

HL_FN Spot spot_of(Extent extent, uint32_t index) {
    const uint32_t eights = (uint32_t)extent.channels / 8, pixel = index / eights;
    const uint32_t y = pixel / (uint32_t)extent.width;
    Spot spot = {(int32_t)y, (int32_t)(pixel - y * extent.width),
                 (int32_t)(index - pixel * eights)};
    return spot;
}

HL_FN int32_t spot_index(Extent extent, int32_t y, int32_t x, int32_t eight) {
    return (y * extent.width + x) * (extent.channels / 8) + eight;
}

HL_FN bool spot_exists(Extent extent, int32_t y, int32_t x) {
    return y >= 0 && y < extent.height && x >= 0 && x < extent.width;
}

#endif
