// An algorithm's way from a policy file to actions, through the kernels that train and score it.
#ifndef LIBRARY_ACTOR_H
#define LIBRARY_ACTOR_H

#include "library/handle_context.h"

typedef struct Actor Actor;

struct HlPolicy {
    HandleContext context;
    EnvBatch batch;            // its observations and actions, with no environments behind them
    Registration registration; // names the environment in messages
    float *rewards;            // [count], since the last actions
    const Actor *actor;
    void *state;
};

struct Actor {
    const char *algo;
    size_t state_size; // HlPolicy.state starts as this many zeros
    // Adds to the station's plan, commits it, and loads the weights.
    bool (*open)(HlPolicy *policy, const Safetensors *file, const char *path, Error *error);
    // From the batch's observations to its actions.
    bool (*act)(HlPolicy *policy, const bool *starts, bool sampled, Error *error);
    void (*close)(HlPolicy *policy);
};

extern const Actor ppo_actor, impala_actor, brain_actor;

// Always false.
static inline bool actor_fail(int64_t instance, Error *error) {
    return FAIL_RUNTIME(error,
                        "NaN or infinity in the policy's output for instance %lld; its "
                        "observations or its weights are too large",
                        (long long)instance);
}

#endif
