#include "kernels/nn/gpu/space_to_depth.h"

#include "kernels/nn/gpu/channel_group.h"

enum { S2D_LANES = 256, BAND_BYTES = 8 << 10 };

// Copies bytes [begin, end) of each frame to scratch memory. `begin` is a multiple of 16.
HL_FN void fetch(const SpaceToDepthArgs *a, int64_t row, int32_t begin, int32_t end, HlTeam team) {
    const int32_t depth = a->images.depth, quads = DIVIDE_UP(end - begin, 16);
    const int32_t size = (int32_t)extent_size(a->s2d.image) / depth;
    HL_EACH (team, i, depth * quads) {
        const int32_t frame = i / quads, at = 16 * (i - frame * quads);
        const uint8_t *from = a->images.frames[row * depth + frame];
        uint8_t *to = (uint8_t *)team.scratch + frame * a->frame_scratch + at;
        if (from && begin + at + 16 > size) {
            NO_UNROLL
            for (int32_t k = 0; begin + at + k < size; k++) to[k] = from[begin + at + k];
        } else {
            Uint4 quad = {{0, 0, 0, 0}};
            if (from) quad = *(const Uint4 *)(from + begin + at);
            *(Uint4 *)to = quad;
        }
    }
}

// Where each channel of the first square is in scratch memory, or -1 for padding.
HL_FN void locate(const SpaceToDepthArgs *a, int32_t *places, int32_t skew, HlTeam team) {
    const uint32_t side = a->s2d.side, channels = a->s2d.image.channels;
    const uint32_t each = channels / a->images.depth;
    HL_EACH (team, i, a->s2d.packed.channels) {
        const uint32_t pixel = i / channels, channel = i % channels;
        const uint32_t byte = (pixel / side * a->s2d.image.width + pixel % side) * each;
        places[i] =
            pixel < side * side
                ? (int32_t)(channel / each * a->frame_scratch + byte + channel % each) + skew
                : -1;
    }
}

HL_FN void space_to_depth(const SpaceToDepthArgs *a, int64_t index, HlTeam team) {
    const Extent packed = a->s2d.packed;
    const int32_t row = (int32_t)index / a->bands;
    const int32_t top = ((int32_t)index - row * a->bands) * a->band_height;
    const Extent band = {MIN(a->band_height, packed.height - top), packed.width, packed.channels};
    const int32_t across = a->s2d.side * (a->s2d.image.channels / a->images.depth);
    const int32_t down = across * a->s2d.image.width, begin = top * down;
    const uint8_t *bytes = (const uint8_t *)team.scratch;
    int32_t *places = (int32_t *)(bytes + a->images.depth * a->frame_scratch);
    fetch(a, row, begin / 16 * 16, begin + band.height * down, team);
    locate(a, places, begin % 16, team);
    hl_sync(team);

    const int64_t first =
        (int64_t)row * group_count(packed) + channel_group_index(packed, top, 0, 0);
    NO_UNROLL
    HL_EACH (team, i, group_count(band)) {
        const ChannelGroup at = channel_group_of(band, i);
        const uint8_t *square = bytes + at.y * down + at.x * across;
        const Uint4 *own = (const Uint4 *)places + 2 * at.eight, quads[2] = {own[0], own[1]};
        Float8 values;
        EACH_OF_8 (k) {
            const int32_t place = (int32_t)quads[k / 4].words[k % 4];
            values.at[k] = place < 0 ? 0.0f : (float)square[place];
        }
        float8_store(a->map, first + i, values, a->bf16);
    }
}
OCCUPANCY_TEAM_KERNEL(space_to_depth, SpaceToDepthArgs, S2D_LANES, 4)

#if !HL_GPU
SpaceToDepth space_to_depth_of(const ConvBlock *first) {
    const Window w = first->window;
    const bool folds = w.height % w.stride == 0 && w.width % w.stride == 0 && !w.top && !w.left &&
                       (first->convolved.height - 1) * w.stride + w.height <= first->in.height &&
                       (first->convolved.width - 1) * w.stride + w.width <= first->in.width;
    const int32_t side = folds ? w.stride : 1;
    return (SpaceToDepth){side,
                          first->in,
                          {first->in.height / side, first->in.width / side,
                           ROUND_UP(side * side * first->in.channels, 8)},
                          {w.height / side, w.width / side, w.stride / side, w.top, w.left}};
}

void space_to_depth_run(const SpaceToDepth *s2d, FrameStack images, int32_t rows, void *map,
                        bool bf16, Queue *queue) {
    const int32_t line = s2d->side * s2d->image.width * s2d->image.channels;
    const int32_t height = s2d->packed.height;
    const int32_t band_height = DIVIDE_UP(height, DIVIDE_UP(height, MAX(BAND_BYTES / line, 1)));
    // An odd number of 16-byte units puts one pixel's bytes from each frame in different banks.
    const int32_t frame_scratch = ROUND_UP(band_height * line / images.depth + 15, 16) | 16;
    const SpaceToDepthArgs args = {*s2d,        images,        map, DIVIDE_UP(height, band_height),
                                   band_height, frame_scratch, bf16};
    const int32_t scratch =
        images.depth * frame_scratch + (int32_t)sizeof(int32_t) * s2d->packed.channels;
    space_to_depth_launch(queue, grid_teams((int64_t)rows * args.bands, S2D_LANES, scratch, 1),
                          &args);
}
#endif
