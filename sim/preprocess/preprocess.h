// Preprocessing on the host: its options, its plan and its launches.
#ifndef SIM_PREPROCESS_PREPROCESS_H
#define SIM_PREPROCESS_PREPROCESS_H

#include "base/options.h"
#include "kernels/device/memory.h"
#include "sim/environment.h"

// The defaults in these rows turn everything off.
extern const HlOption preprocess_options[];

// An environment config's preprocessing, resolved and laid out.
typedef struct {
    Environment environment; // the inner one, with a larger instance and no episode kernel
    Wrapping wrapping;       // the fields that do not depend on a batch
    ResizeTap *taps;         // of both axes
    int32_t per_warp;        // environments per warp; 0 to decide by their number
} Preprocessing;

// `given` is a mapping, and `defaults` is a mapping of fallback values, or NULL. Returns the
// resolved mapping. `prefix` is that of env_kwargs.
json_t *preprocess_resolve(Preprocess *preprocess, const json_t *given, const json_t *defaults,
                           const char *prefix, Error *error);

// Changes the spec to that of the result. NULL if the environment does not suit these steps.
Preprocessing *preprocessing_open(const Registration *inner, const Preprocess *preprocess,
                                  HlSpec *spec, const char *prefix, Error *error);
void preprocessing_close(Preprocessing *preprocessing);

// A lower bound on the agent's steps in a game of this many frames.
int64_t preprocess_steps_within(const Preprocess *preprocess, int64_t frames);

// One batch's preprocessing buffers.
typedef struct {
    const Preprocessing *preprocessing;
    ResizeTap *taps; // on the device, as are the rest
    int32_t *pending;
    uint8_t *starts;
} Wrappers;

void wrappers_plan(Wrappers *wrappers, const Preprocessing *preprocessing, int64_t count,
                   Memory *memory);
// If every reset gives the same state, call it once with CALL_CACHE before any other call.
void wrappers_call(const Wrappers *wrappers, Queue *queue, const EnvBatch *batch, WrappingCall call,
                   bool watched);

#endif
