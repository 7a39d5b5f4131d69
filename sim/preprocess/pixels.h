// Max-pooling, greyscale, resizing and stacking, a band of rows at a time. Greyscale and the area
// resize match OpenCV byte for byte.
#ifndef SIM_PREPROCESS_PIXELS_H
#define SIM_PREPROCESS_PIXELS_H

#include "sim/preprocess/wrapping.h"

// A warp takes a row, and its lanes the columns. The team must be whole warps.
#if HL_GPU
#define EACH_ROW(team, y, count)                                                                   \
    for (int32_t y = (team).lane / 32; (y) < (count); (y) += (team).lanes / 32)
#define EACH_COLUMN(team, x, count) for (int32_t x = (team).lane % 32; (x) < (count); (x) += 32)
#else
#define EACH_ROW HL_EACH
#define EACH_COLUMN HL_EACH
#endif

// Rows of an image, in scratch memory.
typedef struct {
    uint8_t *bytes;
    int32_t pitch; // a multiple of 4
    int32_t first, rows;
} Band;

HL_FN uint8_t *band_row(Band band, int32_t y) { return band.bytes + (int64_t)y * band.pitch; }

HL_FN uint8_t grey_of(uint32_t red, uint32_t green, uint32_t blue) {
    return (uint8_t)((9798 * red + 19235 * green + 3735 * blue + 16384) >> 15);
}

// The per-channel maximum of two packed RGB pixels.
HL_FN uint32_t brighter(uint32_t a, uint32_t b) {
    return MAX(a & 0xff, b & 0xff) | MAX(a & 0xff00, b & 0xff00) | MAX(a & 0xff0000, b & 0xff0000);
}

// Most rows of a game's image equal the row above. A CPU, going in order, copies the result.
HL_FN bool is_like_row_above(const uint8_t *row, int32_t bytes, int32_t pitch) {
#if HL_GPU
    return (void)row, (void)bytes, (void)pitch, false;
#else
    return __builtin_memcmp(row, row - pitch, (size_t)bytes) == 0;
#endif
}

HL_FN void repeat_row_above(void *row, int32_t pitch) {
#if HL_GPU
    (void)row, (void)pitch;
#else
    __builtin_memcpy(row, (uint8_t *)row - pitch, (size_t)pitch);
#endif
}

// Fills the band with the maximum of two images, whose rows have `length` bytes.
HL_FN void pool_rows(const uint8_t *one, const uint8_t *other, int32_t length, bool greys,
                     Band band, HlTeam team) {
    EACH_ROW (team, y, band.rows) {
        const uint8_t *a = one + (int64_t)(band.first + y) * length, *b = other + (a - one);
        uint8_t *row = band_row(band, y);
        if (greys) {
            EACH_COLUMN (team, x, length / 3)
                row[x] = grey_of(MAX(a[3 * x], b[3 * x]), MAX(a[3 * x + 1], b[3 * x + 1]),
                                 MAX(a[3 * x + 2], b[3 * x + 2]));
        } else {
            EACH_COLUMN (team, x, length) row[x] = MAX(a[x], b[x]);
        }
    }
}

// The band of source rows that result rows [first, first + rows) are made of.
HL_FN Band band_under(const ResizePlan *d, int32_t first, int32_t rows, void *scratch) {
    Band band = {(uint8_t *)scratch, d->pitch, first, rows};
    if (!d->resizes) return band;
    band.first = d->down.table[first].source;
    band.rows =
        d->down.table[(d->down.taps - 1) * d->down.size + first + rows - 1].source + 1 - band.first;
    return band;
}

HL_FN void resize_across(const Axis *axis, int32_t taps, Band band, float *sums, HlTeam team) {
    EACH_ROW (team, y, band.rows) {
        const uint8_t *row = band_row(band, y);
        float *out = sums + (int64_t)y * axis->size;
        if (y > 0 && is_like_row_above(row, band.pitch, band.pitch)) {
            repeat_row_above(out, 4 * axis->size);
            continue;
        }
        EACH_COLUMN (team, x, axis->size) {
            float sum = 0.0f;
            for (int32_t i = 0; i < taps; i++) {
                ResizeTap tap = axis->table[i * axis->size + x];
                sum += tap.weight * (float)row[tap.source];
            }
            out[x] = sum;
        }
    }
}

// The result overwrites the band's first rows.
HL_FN void resize_down(const ResizePlan *d, int32_t taps, int32_t first, int32_t rows, Band band,
                       const float *sums, HlTeam team) {
    const int32_t width = d->across.size, height = d->down.size;
    const float gain = d->gain, bias = d->bias;
    EACH_ROW (team, y, rows) {
        const ResizeTap *table = d->down.table + first + y;
        uint8_t *row = band_row(band, y);
        INDEPENDENT
        EACH_COLUMN (team, x, width) {
            float sum = 0.0f;
            for (int32_t i = 0; i < taps; i++) {
                ResizeTap tap = table[(int64_t)i * height];
                sum += tap.weight * (sums + (int64_t)(tap.source - band.first) * width)[x];
            }
            row[x] = (uint8_t)(int32_t)rintf(sum * gain + bias);
        }
    }
}

// Three taps cover any scale up to 2.5, which includes Atari's. That case gets unrolled loops.
HL_FN void resize_band(const ResizePlan *d, int32_t first, int32_t rows, Band band, float *sums,
                       HlTeam team) {
    if (d->across.taps == 3) resize_across(&d->across, 3, band, sums, team);
    else resize_across(&d->across, d->across.taps, band, sums, team);
    hl_sync(team);
    if (d->down.taps == 3) resize_down(d, 3, first, rows, band, sums, team);
    else resize_down(d, d->down.taps, first, rows, band, sums, team);
    hl_sync(team);
}

// A stack is [height][width][depth][colours], oldest first, as a network takes it. A row of the
// band has `length` bytes.
HL_FN void stack_band(uint8_t *stack, int32_t depth, int32_t colours, int32_t length, Band band,
                      HlTeam team) {
    EACH_ROW (team, y, band.rows) {
        const uint8_t *row = band_row(band, y);
        uint8_t *out = stack + (int64_t)(band.first + y) * length * depth;
        if (depth == 1) {
            EACH_COLUMN (team, x, length) out[x] = row[x];
        } else if (depth == 4 && colours == 1) {
            uint32_t *pixels = (uint32_t *)out;
            INDEPENDENT
            EACH_COLUMN (team, x, length) pixels[x] = pixels[x] >> 8 | (uint32_t)row[x] << 24;
        } else {
            EACH_COLUMN (team, x, length) {
                uint8_t *at = out + (int64_t)(x / colours) * colours * (depth - 1) + x;
                for (int32_t age = 1; age < depth; age++, at += colours) *at = at[colours];
                *at = row[x];
            }
        }
    }
}

#endif
