// What the two kernels of a preprocessed environment take. One plays frames (play.h), and the other
// turns the frames that are seen into an observation (look.h).
#ifndef SIM_PREPROCESS_WRAPPING_H
#define SIM_PREPROCESS_WRAPPING_H

#include "kernels/rl/env_batch.h"

// env_kwargs.preprocess. A frame is one step of the environment inside.
typedef struct {
    float action_repeat_probability, stickprob;
    int32_t noop_max, frame_skip, screen_size, screen_height, frame_stack;
    bool max_pool, terminal_on_life_loss, fire_on_reset, grayscale, clip_reward;
} Preprocess;

// One term of a resized pixel. Padding has no weight.
typedef struct {
    int32_t source;
    float weight;
} ResizeTap;

typedef struct {
    int32_t size, taps;
    const ResizeTap *table; // [taps][size], with sources ascending in both
} Axis;

// An image is worked on in bands of rows, which fit a team's scratch memory.
typedef struct {
    int32_t height, width, channels; // as the environment draws it
    int32_t colours;                 // channels after greying
    bool resizes;
    Axis across, down; // `across` counts the bytes of a row, and not its pixels
    float gain, bias;  // of a sum, before it is rounded
    int32_t band;      // rows of the result
    int32_t pitch;     // bytes from one row of the source to the next
    int32_t temp;      // where the scratch memory after a band's source rows starts
    int32_t scratch;   // in all
} ResizePlan;

typedef enum {
    CALL_START,
    CALL_STEP,
    CALL_RESTART,
    CALL_OBSERVE,
    CALL_CACHE // plays environment n through a start with n + 1 no-ops
} WrappingCall;

// What playing leaves for looking to do.
enum {
    PENDING_NONE,
    PENDING_NEXT,  // stack a frame
    PENDING_FIRST, // the same, on an empty stack
    PENDING_CACHED // the same, after copying the start state that has this number more
};

enum { PREPROCESS_LANES = 128 };

// A slot is the environment's own, the wrappers' state, the stack, and two exposures.
typedef struct {
    EnvBatch batch;
    Preprocess preprocess;
    ResizePlan resize_plan;
    int32_t call;    // a WrappingCall
    int32_t spacing; // threads from one environment to the next
    bool watched;    // it may be drawn
    int64_t instance_bytes, stack, raw_frames, raw_frame_bytes;
    int32_t *pending; // [count]
    uint8_t *starts;  // [start_count] slots; NULL unless every reset gives the same state
    int32_t start_count;
} Wrapping;

#endif
