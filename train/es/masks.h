// Which entries of a CTRNN's matrices are genes.
#ifndef TRAIN_ES_MASKS_H
#define TRAIN_ES_MASKS_H

#include "train/es/brain_options.h"

typedef struct {
    int32_t rows, columns;
    uint8_t *present; // [rows][columns]; NULL where every entry is
} Mask;

static inline bool mask_has(const Mask *mask, int32_t row, int32_t column) {
    return !mask->present || mask->present[(int64_t)row * mask->columns + column];
}

// Once rows and columns are set. The caller frees `present`.
bool mask_build(Mask *mask, const BrainPart *ctrnn, int matrix, Error *error);

#endif
