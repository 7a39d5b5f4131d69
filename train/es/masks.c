// Builds random and logarithmic masks.
#include "train/es/masks.h"

#include <stdlib.h>

#include "hotloop/random.h"

static void fill_random(Mask *mask, double probability, uint64_t seed, uint64_t matrix) {
    uint8_t *entry = mask->present;
    for (int32_t row = 0; row < mask->rows; row++) {
        HlRng rng = hl_rng(seed, RANDOM_MASKS, matrix << 32 | (uint64_t)row, 0);
        for (int32_t column = 0; column < mask->columns; column++)
            *entry++ = hl_rng_unit(&rng) < probability;
    }
}

// Anchors follow the diagonal. Each sets the entries a power of the base to its left and right.
static void fill_logarithmic(Mask *mask, double base) {
    int32_t n = mask->rows, m = mask->columns, anchors = MAX(n, m);
    int powers = (int)floor(log(anchors) / log(base));
    for (int k = 0; k <= powers; k++) {
        int32_t offset = (int32_t)fmod(floor(pow(base, k)), m);
        for (int32_t i = 0; i < anchors; i++) {
            int64_t row = m > n ? lrint(i * ((double)(n - 1) / m)) : i;
            int64_t column = m > n ? i : lrint(i * ((double)(m - 1) / n));
            mask->present[row * m + (column + offset) % m] = 1;
            mask->present[row * m + (column + m - offset) % m] = 1;
        }
    }
}

bool mask_build(Mask *mask, const BrainPart *ctrnn, int matrix, Error *error) {
    MaskOptions options = ctrnn->masks[matrix];
    if (options.kind != MASK_RANDOM && options.kind != MASK_LOGARITHMIC) return true;
    mask->present = calloc((size_t)mask->rows, (size_t)mask->columns);
    if (!mask->present) return FAIL_RUNTIME(error, "out of memory");
    if (options.kind == MASK_LOGARITHMIC) fill_logarithmic(mask, options.parameter);
    else fill_random(mask, options.parameter, (uint64_t)ctrnn->mask_seed, (uint64_t)matrix);
    return true;
}
