// The kernel that pushes a new frame onto a stack of float observations.
#include "sim/preprocess/stacking.h"

HL_FN void stack_push(const StackArgs *a, int64_t index) {
    const EnvBatch *batch = &a->batch;
    const StackShape *s = &a->shape;
    const int64_t env = index / s->frame.words;
    const int32_t i = (int32_t)(index % s->frame.words), columns = s->columns;
    const int32_t status = a->call == CALL_START ? SLOT_STARTING : SLOT_PLAYING;
    if (a->call == CALL_RESTART ? batch->outcomes[env].done == DONE_NONE || batch->no_autoreset
                                : batch->rng_keys && batch->rng_keys[env].status != status)
        return;
    const float latest = obs_row(&s->frame, a->frames, env)[i];
    float *obs = obs_row(&batch->obs, batch->observations, env);
    if (i >= s->frame.inputs) {
        obs[batch->obs.mask + i - s->frame.inputs] = latest;
        return;
    }
    float *place = obs + i / columns * columns * s->depth + i % columns;
    for (int32_t age = s->depth - 1; age > 0; age--, place += columns)
        if (a->call != CALL_OBSERVE) *place = a->call == CALL_STEP ? place[columns] : 0.0f;
    *place = latest;
}
ITEM_KERNEL(stack_push, StackArgs)
