// From a preprocessed environment's exposures to its view, in one pass through scratch memory.
#ifndef SIM_PREPROCESS_LOOK_H
#define SIM_PREPROCESS_LOOK_H

#include "sim/preprocess/wrapped.h"

// The instance keeps its place in its random streams.
HL_FN void copy_start(const Wrapping *a, Wrapped *w, int32_t start, HlTeam team) {
    uint64_t ticks = w->slot.ticks;
    hl_sync(team);
    copy_aligned(w, wrapped_at(a, a->starts, start), a->stack, team);
    hl_sync(team);
    if (team.lane == 0) w->slot.ticks = ticks;
}

HL_FN void stack_frame(const Wrapping *a, Wrapped *w, HlTeam team) {
    const Darkroom *d = &a->darkroom;
    HlTeam crew = team;
    crew.scratch = (uint8_t *)team.scratch + d->spare;
    NO_UNROLL
    for (int32_t first = 0; first < d->down.size; first += d->band) {
        int32_t rows = MIN(d->band, d->down.size - first);
        Band band = band_under(d, first, rows, team.scratch);
        wrapped_develop(a, w, band, crew);
        hl_sync(team);
        if (d->resizes) resize_band(d, first, rows, band, (float *)crew.scratch, team);
        band.first = first, band.rows = rows;
        stack_band(wrapped_part(w, a->stack), a->preprocess.frame_stack, d->colours, d->across.size,
                   band, team);
        hl_sync(team);
    }
}

HL_FN void wrapped_look(const Wrapping *a, int64_t env, HlTeam team) {
    const Batch *batch = &a->batch;
    int32_t pending = a->pending[env];
    if (pending == LOOK_NONE && a->call != CALL_OBSERVE) return;
    Wrapped *w = wrapped_at(a, batch->slots, env);
    uint32_t *stack = (uint32_t *)wrapped_part(w, a->stack);
    if (pending >= LOOK_CACHED) copy_start(a, w, pending - LOOK_CACHED, team);
    if (pending >= LOOK_FIRST)
        HL_EACH (team, i, (a->exposures - a->stack) / 4) stack[i] = 0;
    hl_sync(team);
    if (team.lane == 0) a->pending[env] = LOOK_NONE;
    if (pending != LOOK_NONE) stack_frame(a, w, team);

    float *view = view_row(&batch->view, batch->views, env);
    int32_t whole = batch->view.inputs / 16 * 16;
    copy_aligned(view, stack, whole, team);
    HL_EACH (team, i, batch->view.inputs - whole)
        ((uint8_t *)view)[whole + i] = ((const uint8_t *)stack)[whole + i];
    slot_mask(batch, &w->slot, view, team);
}

#endif
