// The GAE kernel.
#include "kernels/rl/gae.h"

// A_t = r_t + gamma (V_{t+1} + lambda A_{t+1}) - V_t
HL_FN void gae(const GaeArgs *a, int64_t env) {
    float advantage = 0.0f, future = 0.0f;
    for (int32_t t = a->steps - 1; t >= 0; t--) {
        int64_t i = t * a->envs + env;
        // Either ending cuts the trace; only termination removes the future.
        if (a->dones[i] != DONE_NONE || t == a->steps - 1) {
            advantage = 0.0f;
            future = done_is_terminal(a->dones[i]) ? 0.0f : a->next_values[i];
        }
        float reward = a->rewards[i];
        if (a->reward_scales)
            reward = hl_clamp(reward * a->reward_scales[t], -a->reward_clip, a->reward_clip);
        Estimates *estimates = record_estimates(&a->samples, sample_record(&a->samples, i));
        float value = estimates->value;
        advantage = reward + a->gamma * (future + a->lambda * advantage) - value;
        estimates->advantage = a->advantages[i] = advantage;
        a->returns[i] = advantage + value;
        future = value;
    }
}
MULTIRUN_ITEM_KERNEL(gae, GaeArgs)
