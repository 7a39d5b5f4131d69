// The kernel that samples a random action for each environment.
#include "kernels/rl/random_actions.h"

HL_FN void random_actions(const RandomActions *a, int64_t env) {
    const EnvBatch *batch = &a->batch;
    HlRng rng = hl_rng(batch->seed, RANDOM_ACTION, batch->first + env, a->clocks[env]++);
    random_action(&a->space, batch->components, &rng, batch->actions + env * batch->components);
}
ITEM_KERNEL(random_actions, RandomActions)
