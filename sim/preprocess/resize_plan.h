// Lays out the work on an image: the weights of its resize, and its bands.
#ifndef SIM_PREPROCESS_RESIZE_PLAN_H
#define SIM_PREPROCESS_RESIZE_PLAN_H

#include "sim/preprocess/wrapping.h"

// `shape` is the environment's observation, and `camera` its scratch bytes for a row. The axes
// point into *taps, `across` first, which the caller frees.
bool resize_plan_lay_out(ResizePlan *resize_plan, ResizeTap **taps, const int32_t *shape,
                         const Preprocess *preprocess, int32_t camera, Error *error);

static inline int64_t axis_table_size(const Axis *axis) { return (int64_t)axis->size * axis->taps; }

#endif
