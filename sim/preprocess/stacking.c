#include "sim/preprocess/stacking.h"

HL_FN void stack_push(const StackArgs *a, int64_t index) {
    const Batch *batch = &a->batch;
    const StackShape *s = &a->shape;
    const int64_t env = index / s->frame.words;
    const int32_t i = (int32_t)(index % s->frame.words), columns = s->columns;
    const int32_t status = a->call == CALL_START ? SEAT_STARTING : SEAT_PLAYING;
    if (a->call == CALL_RESTART ? batch->outcomes[env].end == END_NONE || batch->lingers
                                : batch->origins && batch->origins[env].status != status)
        return;
    const float latest = view_row(&s->frame, a->frames, env)[i];
    float *view = view_row(&batch->view, batch->views, env);
    if (i >= s->frame.inputs) {
        view[batch->view.mask + i - s->frame.inputs] = latest;
        return;
    }
    float *place = view + i / columns * columns * s->depth + i % columns;
    for (int32_t age = s->depth - 1; age > 0; age--, place += columns)
        if (a->call != CALL_OBSERVE) *place = a->call == CALL_STEP ? place[columns] : 0.0f;
    *place = latest;
}
ITEM_KERNEL(stack_push, StackArgs)
