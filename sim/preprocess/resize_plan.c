// The taps of OpenCV's area resize, and the choice of a band that fits in scratch memory.
#include "sim/preprocess/resize_plan.h"

#include <stdlib.h>

#include "sim/preprocess/pixels.h"

// Eight teams of GOOD_SCRATCH bytes fit on an H100's multiprocessor. Every GPU has MOST_SCRATCH.
enum { GOOD_SCRATCH = 27 << 10, MOST_SCRATCH = 48 << 10 };

// The source pixels that one result pixel covers. Slivers are left out, as in OpenCV.
typedef struct {
    double low, high, scale;
    int32_t first, last;
} Area;

// Rounded twice, as in OpenCV: the scale from 49 pixels to 1 is not a whole number.
static double scale_of(int32_t from, int32_t to) { return 1 / ((double)to / from); }

static Area area_of(int32_t pixel, int32_t from, int32_t to) {
    double scale = scale_of(from, to), low = pixel * scale, high = fmin(low + scale, from);
    return (Area){low, high, fmin(scale, from - low), (int32_t)floor(low + 1e-3),
                  (int32_t)ceil(high - 1e-3) - 1};
}

static int32_t count_taps(int32_t from, int32_t to) {
    int32_t most = 1;
    for (int32_t pixel = 0; pixel < to; pixel++) {
        Area area = area_of(pixel, from, to);
        most = MAX(most, area.last + 1 - area.first);
    }
    return most;
}

// With `whole`, every weight is 1, and the sum is scaled once.
static void fill_axis(Axis *axis, ResizeTap *table, int32_t from, int32_t colours, bool whole) {
    axis->table = table;
    for (int32_t i = 0; i < axis->taps; i++)
        for (int32_t byte = 0; byte < axis->size; byte++) {
            Area area = area_of(byte / colours, from, axis->size / colours);
            int32_t source = MIN(area.first + i, area.last);
            double overlap = fmin(source + 1, area.high) - fmax(source, area.low);
            *table++ = (ResizeTap){source * colours + byte % colours,
                                   area.first + i > area.last ? 0.0f
                                   : whole                    ? 1.0f
                                                              : (float)(overlap / area.scale)};
        }
}

// Where both scales are whole numbers OpenCV adds integers, and for 2 by 2 it rounds halves up.
static bool lay_out_resize(ResizePlan *d, ResizeTap **taps, Error *error) {
    int32_t width = d->across.size / d->colours, height = d->down.size;
    d->across.taps = count_taps(d->width, width);
    d->down.taps = count_taps(d->height, height);
    int64_t across = axis_table_size(&d->across);
    *taps = malloc(sizeof **taps * (size_t)(across + axis_table_size(&d->down)));
    if (!*taps) return FAIL_RUNTIME(error, "out of memory");
    bool whole =
        fmod(scale_of(d->width, width), 1) == 0 && fmod(scale_of(d->height, height), 1) == 0;
    fill_axis(&d->across, *taps, d->width, d->colours, whole);
    fill_axis(&d->down, *taps + across, d->height, 1, whole);
    d->gain = whole ? 1.0f / (float)(d->across.taps * d->down.taps) : 1.0f;
    bool halves = whole && d->across.taps == 2 && d->down.taps == 2;
    d->bias = halves && d->colours != 2 && d->colours <= 4 ? 0.125f : 0.0f;
    return true;
}

// Sets the plan's band to this many result rows, and returns the scratch bytes that it needs.
static int64_t try_band(ResizePlan *d, int32_t band, int32_t camera) {
    int64_t rows = 0;
    for (int32_t first = 0; first < d->down.size; first += band)
        rows = MAX(rows, band_under(d, first, MIN(band, d->down.size - first), NULL).rows);
    int64_t temp = ROUND_UP(rows * d->pitch, 16);
    int64_t scratch = temp + rows * MAX(camera, d->resizes ? 4 * d->across.size : 0);
    d->band = band;
    d->temp = (int32_t)MIN(temp, INT32_MAX);
    d->scratch = (int32_t)MIN(scratch, INT32_MAX);
    return scratch;
}

bool resize_plan_lay_out(ResizePlan *d, ResizeTap **taps, const int32_t *shape, const Preprocess *p,
                         int32_t camera, Error *error) {
    *d = shape[1] ? (ResizePlan){shape[0], shape[1], .channels = MAX(shape[2], 1)}
                  : (ResizePlan){1, 1, .channels = shape[0]};
    d->colours = p->grayscale ? 1 : d->channels;
    int32_t width = p->screen_size ? p->screen_size : d->width;
    int32_t height = p->screen_height ? p->screen_height : p->screen_size ? width : d->height;
    if (width > d->width || height > d->height)
        return FAIL_INPUT(error,
                          "screen_size only shrinks, and the image is %d wide and %d high; give "
                          "a smaller one, or null",
                          d->width, d->height);
    d->resizes = width < d->width || height < d->height;
    d->across.size = width * d->colours;
    d->down.size = height;
    d->pitch = ROUND_UP(d->width * d->colours, 4);
    if (d->pitch <= MOST_SCRATCH && d->resizes && !lay_out_resize(d, taps, error)) return false;

    int32_t band = MIN(height, GOOD_SCRATCH / d->pitch);
    while (band > 1 && try_band(d, band, camera) > GOOD_SCRATCH) band -= 1 + band / 64;
    band = DIVIDE_UP(height, DIVIDE_UP(height, MAX(band, 1)));
    return (d->pitch <= MOST_SCRATCH && try_band(d, band, camera) <= MOST_SCRATCH) ||
           FAIL_INPUT(error,
                      "the part of the image under one row of the result takes more than %d KiB; "
                      "draw a narrower one, or shrink it less",
                      MOST_SCRATCH >> 10);
}
