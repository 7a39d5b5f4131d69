// A preprocessed instance of the environment whose source precedes this file.
//
// Pooling needs the last two frames of a step, so an instance has two exposures. They are what
// `observe` gave, unless the environment defines SIM_CAMERA and keeps them in a form of its own:
//
//   void camera_aim(const Options *, State *, int32_t exposure, bool ending, bool watched);
//       The next step's picture goes to this exposure, or nowhere if that is negative. With
//       `ending`, it goes to the last one if the step ends the episode. A reset fills the last.
//   void camera_develop(const Options *, const State *, bool pooled, int32_t colours, Band,
//   HlTeam);
//       The team's scratch memory has SIM_CAMERA bytes for each row.
#ifndef SIM_PREPROCESS_WRAPPED_H
#define SIM_PREPROCESS_WRAPPED_H

#include "sim/preprocess/pixels.h"
#include "sim/preprocess/wrapping.h"
#include "sim/slot.h"

// Saved runs hold this as it is.
typedef struct {
    Slot slot;
    Outcome outcome;                 // of the latest frame
    HlAction chosen[HL_MAX_ACTIONS]; // what frame skipping holds
    HlAction played[HL_MAX_ACTIONS]; // what is left of that after sticking
    int32_t steps;                   // of the agent, in this game
    int32_t over;                    // the End of a game that the agent has yet to be told of
    int32_t pooled;                  // the observation is the maximum of both exposures
} Wrapped;

HL_FN Wrapped *wrapped_at(const Wrapping *a, void *slots, int64_t index) {
    return (Wrapped *)__builtin_assume_aligned((uint8_t *)slots + index * a->slot_bytes, 16);
}

HL_FN uint8_t *wrapped_part(Wrapped *w, int64_t offset) {
    return (uint8_t *)__builtin_assume_aligned((uint8_t *)w + offset, 16);
}

#ifdef SIM_CAMERA
HL_FN void wrapped_aim(const Wrapping *a, Wrapped *w, int32_t exposure, bool ending) {
    camera_aim((const Options *)a->batch.options, &w->slot.state, exposure, ending, a->watched);
}

HL_FN void wrapped_expose(const Wrapping *a, Wrapped *w, int32_t exposure, HlTeam team) {
    (void)a, (void)w, (void)exposure, (void)team;
}

HL_FN void wrapped_develop(const Wrapping *a, Wrapped *w, Band band, HlTeam team) {
    camera_develop((const Options *)a->batch.options, &w->slot.state, w->pooled != 0,
                   a->darkroom.colours, band, team);
}
#else
HL_FN void wrapped_aim(const Wrapping *a, Wrapped *w, int32_t exposure, bool ending) {
    (void)a, (void)w, (void)exposure, (void)ending;
}

HL_FN void wrapped_expose(const Wrapping *a, Wrapped *w, int32_t exposure, HlTeam team) {
    observe((const Options *)a->batch.options, &w->slot.state,
            wrapped_part(w, a->exposures + exposure * a->exposure_bytes) WITH_TEAM(team));
    hl_sync(team);
}

HL_FN void wrapped_develop(const Wrapping *a, Wrapped *w, Band band, HlTeam team) {
    const Darkroom *d = &a->darkroom;
    const uint8_t *last = wrapped_part(w, a->exposures + a->exposure_bytes);
    pool_rows(w->pooled ? wrapped_part(w, a->exposures) : last, last, d->width * d->channels,
              d->colours != d->channels, band, team);
}
#endif

#endif
