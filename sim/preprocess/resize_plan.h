// Plans an image's preprocessing: the weights of its resize, and its bands of rows.
#ifndef SIM_PREPROCESS_RESIZE_PLAN_H
#define SIM_PREPROCESS_RESIZE_PLAN_H

#include "sim/preprocess/wrapping.h"

// `shape` is the environment's observation, and `camera` its scratch bytes for a row. The axes'
// tables point into *taps, `across` first. The caller frees *taps.
bool resize_plan_lay_out(ResizePlan *resize_plan, ResizeTap **taps, const int32_t *shape,
                         const Preprocess *preprocess, int32_t camera, Error *error);

static inline int64_t axis_table_size(const Axis *axis) { return (int64_t)axis->size * axis->taps; }

#endif
