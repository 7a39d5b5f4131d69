// A preprocessed instance of the environment whose source precedes this file.
//
// Max-pooling needs the last two frames of a step, so an instance has two raw frames. They hold
// what `observe` gave, unless the environment defines SIM_CAMERA and keeps its own form of them:
//
//   void camera_aim(const Options *, State *, int32_t raw_frame, bool ending, bool watched);
//       The next step's image goes to this raw frame, or nowhere if that is negative. With
//       `ending`, it goes to frame 1 if the step ends the episode. A reset fills frame 1.
//   void camera_render(const Options *, const State *, bool pooled, int32_t colours, Band,
//                       HlTeam);
//       Renders a band of rows. The team's scratch has SIM_CAMERA bytes for each row.
#ifndef SIM_PREPROCESS_WRAPPED_H
#define SIM_PREPROCESS_WRAPPED_H

#include "sim/instance/instance.h"
#include "sim/preprocess/pixels.h"
#include "sim/preprocess/wrapping.h"

// Checkpoints store this struct as it is.
typedef struct {
    EnvInstance instance;
    StepResult outcome;              // of the latest frame
    HlAction chosen[HL_MAX_ACTIONS]; // the action that frame skipping holds
    HlAction played[HL_MAX_ACTIONS]; // the action after sticky actions
    int32_t steps;                   // of the agent, in this game
    int32_t over;                    // the DoneKind of a game whose end is not yet reported
    int32_t pooled;                  // the observation is the maximum of both raw frames
} Wrapped;

HL_FN Wrapped *wrapped_at(const Wrapping *a, void *instances, int64_t index) {
    return (Wrapped *)__builtin_assume_aligned((uint8_t *)instances + index * a->instance_bytes,
                                               16);
}

HL_FN uint8_t *wrapped_part(Wrapped *w, int64_t offset) {
    return (uint8_t *)__builtin_assume_aligned((uint8_t *)w + offset, 16);
}

#ifdef SIM_CAMERA
HL_FN void wrapped_aim(const Wrapping *a, Wrapped *w, int32_t raw_frame, bool ending) {
    camera_aim((const Options *)a->batch.options, &w->instance.state, raw_frame, ending,
               a->watched);
}

HL_FN void wrapped_capture(const Wrapping *a, Wrapped *w, int32_t raw_frame, HlTeam team) {
    (void)a, (void)w, (void)raw_frame, (void)team;
}

HL_FN void wrapped_render(const Wrapping *a, Wrapped *w, Band band, HlTeam team) {
    camera_render((const Options *)a->batch.options, &w->instance.state, w->pooled != 0,
                  a->resize_plan.colours, band, team);
}
#else
HL_FN void wrapped_aim(const Wrapping *a, Wrapped *w, int32_t raw_frame, bool ending) {
    (void)a, (void)w, (void)raw_frame, (void)ending;
}

HL_FN void wrapped_capture(const Wrapping *a, Wrapped *w, int32_t raw_frame, HlTeam team) {
    observe((const Options *)a->batch.options, &w->instance.state,
            wrapped_part(w, a->raw_frames + raw_frame * a->raw_frame_bytes) WITH_TEAM(team));
    hl_sync(team);
}

HL_FN void wrapped_render(const Wrapping *a, Wrapped *w, Band band, HlTeam team) {
    const ResizePlan *d = &a->resize_plan;
    const uint8_t *last = wrapped_part(w, a->raw_frames + a->raw_frame_bytes);
    pool_rows(w->pooled ? wrapped_part(w, a->raw_frames) : last, last, d->width * d->channels,
              d->colours != d->channels, band, team);
}
#endif

#endif
