#include "kernels/image/gpu_fold.h"

#include "kernels/image/spot.h"

enum { FOLD_LANES = 256, BAND_BYTES = 8 << 10 };

// Copies bytes [begin, end) of each frame to scratch memory. `begin` is a multiple of 16.
HL_FN void fetch(const Folding *a, int64_t row, int32_t begin, int32_t end, HlTeam team) {
    const int32_t depth = a->pictures.depth, quads = DIVIDE_UP(end - begin, 16);
    const int32_t size = (int32_t)extent_size(a->fold.picture) / depth;
    HL_EACH (team, i, depth * quads) {
        const int32_t frame = i / quads, at = 16 * (i - frame * quads);
        const uint8_t *from = a->pictures.frames[row * depth + frame];
        uint8_t *to = (uint8_t *)team.scratch + frame * a->frame_scratch + at;
        if (from && begin + at + 16 > size) {
            NO_UNROLL
            for (int32_t k = 0; begin + at + k < size; k++) to[k] = from[begin + at + k];
        } else {
            Quad quad = {{0, 0, 0, 0}};
            if (from) quad = *(const Quad *)(from + begin + at);
            *(Quad *)to = quad;
        }
    }
}

// Where each channel of the first square is in scratch memory, or -1 for padding.
HL_FN void locate(const Folding *a, int32_t *places, int32_t skew, HlTeam team) {
    const uint32_t side = a->fold.side, channels = a->fold.picture.channels;
    const uint32_t each = channels / a->pictures.depth;
    HL_EACH (team, i, a->fold.folded.channels) {
        const uint32_t pixel = i / channels, channel = i % channels;
        const uint32_t byte = (pixel / side * a->fold.picture.width + pixel % side) * each;
        places[i] =
            pixel < side * side
                ? (int32_t)(channel / each * a->frame_scratch + byte + channel % each) + skew
                : -1;
    }
}

HL_FN void fold_band(const Folding *a, int64_t index, HlTeam team) {
    const Extent folded = a->fold.folded;
    const int32_t row = (int32_t)index / a->bands;
    const int32_t top = ((int32_t)index - row * a->bands) * a->band_height;
    const Extent band = {MIN(a->band_height, folded.height - top), folded.width, folded.channels};
    const int32_t across = a->fold.side * (a->fold.picture.channels / a->pictures.depth);
    const int32_t down = across * a->fold.picture.width, begin = top * down;
    const uint8_t *bytes = (const uint8_t *)team.scratch;
    int32_t *places = (int32_t *)(bytes + a->pictures.depth * a->frame_scratch);
    fetch(a, row, begin / 16 * 16, begin + band.height * down, team);
    locate(a, places, begin % 16, team);
    hl_sync(team);

    const int64_t first = (int64_t)row * spot_count(folded) + spot_index(folded, top, 0, 0);
    NO_UNROLL
    HL_EACH (team, i, spot_count(band)) {
        const Spot at = spot_of(band, i);
        const uint8_t *square = bytes + at.y * down + at.x * across;
        const Quad *own = (const Quad *)places + 2 * at.eight, quads[2] = {own[0], own[1]};
        Eight values;
        EACH_OF_EIGHT (k) {
            const int32_t place = (int32_t)quads[k / 4].words[k % 4];
            values.at[k] = place < 0 ? 0.0f : (float)square[place];
        }
        eight_store(a->map, first + i, values, a->narrow);
    }
}
CROWDED_TEAM_KERNEL(fold_band, Folding, FOLD_LANES, 4)

#if !HL_GPU
Fold fold_of(const TrunkLayer *first) {
    const Window w = first->window;
    const bool folds = w.height % w.stride == 0 && w.width % w.stride == 0 && !w.top && !w.left &&
                       (first->convolved.height - 1) * w.stride + w.height <= first->in.height &&
                       (first->convolved.width - 1) * w.stride + w.width <= first->in.width;
    const int32_t side = folds ? w.stride : 1;
    return (Fold){side,
                  first->in,
                  {first->in.height / side, first->in.width / side,
                   ROUND_UP(side * side * first->in.channels, 8)},
                  {w.height / side, w.width / side, w.stride / side, w.top, w.left}};
}

void fold_pictures(const Fold *fold, Pictures pictures, int32_t rows, void *map, bool narrow,
                   Queue *queue) {
    const int32_t line = fold->side * fold->picture.width * fold->picture.channels;
    const int32_t height = fold->folded.height;
    const int32_t band_height = DIVIDE_UP(height, DIVIDE_UP(height, MAX(BAND_BYTES / line, 1)));
    // An odd number of quads puts the frames' bytes of one pixel in different banks.
    const int32_t frame_scratch = ROUND_UP(band_height * line / pictures.depth + 15, 16) | 16;
    const Folding folding = {*fold,       pictures,      map,   DIVIDE_UP(height, band_height),
                             band_height, frame_scratch, narrow};
    const int32_t scratch =
        pictures.depth * frame_scratch + (int32_t)sizeof(int32_t) * fold->folded.channels;
    fold_band_launch(queue, grid_teams((int64_t)rows * folding.bands, FOLD_LANES, scratch, 1),
                     &folding);
}
#endif
