// Eight channels of one pixel: the part of a feature map that one GPU thread handles.
#ifndef KERNELS_NN_GPU_CHANNEL_GROUP_H
#define KERNELS_NN_GPU_CHANNEL_GROUP_H

#include "kernels/device/conv.h"

typedef struct {
    int32_t y, x, eight;
} ChannelGroup;

HL_FN int32_t group_count(Extent extent) { return extent_pixels(extent) * (extent.channels / 8); }

HL_FN ChannelGroup channel_group_of(Extent extent, uint32_t index) {
    const uint32_t vectors = (uint32_t)extent.channels / 8, pixel = index / vectors;
    const uint32_t y = pixel / (uint32_t)extent.width;
    ChannelGroup channel_group = {(int32_t)y, (int32_t)(pixel - y * extent.width),
                                  (int32_t)(index - pixel * vectors)};
    return channel_group;
}

HL_FN int32_t channel_group_index(Extent extent, int32_t y, int32_t x, int32_t eight) {
    return (y * extent.width + x) * (extent.channels / 8) + eight;
}

HL_FN bool channel_group_exists(Extent extent, int32_t y, int32_t x) {
    return y >= 0 && y < extent.height && x >= 0 && x < extent.width;
}

#endif
