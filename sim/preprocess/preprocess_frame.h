// Turns a preprocessed environment's raw frames into its observation, in one pass through scratch
// memory.
#ifndef SIM_PREPROCESS_PREPROCESS_FRAME_H
#define SIM_PREPROCESS_PREPROCESS_FRAME_H

#include "sim/preprocess/wrapped.h"

// Copies a cached start state. The instance keeps its own position in its random streams.
HL_FN void copy_start(const Wrapping *a, Wrapped *w, int32_t start, HlTeam team) {
    uint64_t ticks = w->instance.ticks;
    hl_sync(team);
    copy_aligned(w, wrapped_at(a, a->starts, start), a->stack, team);
    hl_sync(team);
    if (team.lane == 0) w->instance.ticks = ticks;
}

HL_FN void stack_frame(const Wrapping *a, Wrapped *w, HlTeam team) {
    const ResizePlan *d = &a->resize_plan;
    HlTeam group = team;
    group.scratch = (uint8_t *)team.scratch + d->temp;
    NO_UNROLL
    for (int32_t first = 0; first < d->down.size; first += d->band) {
        int32_t rows = MIN(d->band, d->down.size - first);
        Band band = band_under(d, first, rows, team.scratch);
        wrapped_render(a, w, band, group);
        hl_sync(team);
        if (d->resizes) resize_band(d, first, rows, band, (float *)group.scratch, team);
        band.first = first, band.rows = rows;
        stack_band(wrapped_part(w, a->stack), a->preprocess.frame_stack, d->colours, d->across.size,
                   band, team);
        hl_sync(team);
    }
}

HL_FN void preprocess_frame(const Wrapping *a, int64_t env, HlTeam team) {
    const EnvBatch *batch = &a->batch;
    int32_t pending = a->pending[env];
    if (pending == PENDING_NONE && a->call != CALL_OBSERVE) return;
    Wrapped *w = wrapped_at(a, batch->instances, env);
    uint32_t *stack = (uint32_t *)wrapped_part(w, a->stack);
    if (pending >= PENDING_CACHED) copy_start(a, w, pending - PENDING_CACHED, team);
    if (pending >= PENDING_FIRST)
        HL_EACH (team, i, (a->raw_frames - a->stack) / 4) stack[i] = 0;
    hl_sync(team);
    if (team.lane == 0) a->pending[env] = PENDING_NONE;
    if (pending != PENDING_NONE) stack_frame(a, w, team);

    float *obs = obs_row(&batch->obs, batch->observations, env);
    int32_t whole = batch->obs.inputs / 16 * 16;
    copy_aligned(obs, stack, whole, team);
    HL_EACH (team, i, batch->obs.inputs - whole)
        ((uint8_t *)obs)[whole + i] = ((const uint8_t *)stack)[whole + i];
    instance_mask(batch, &w->instance, obs, team);
}

#endif
