// IMPALA's loss (Espeholt et al., 2018), summed over a batch of unrolls. With w = p / p_behaviour,
// rho = min(1, w), and g the discount, or 0 where an episode ends:
//
//   v_t = V_t + rho (r + g V_t+1 - V_t) + g rho (v_t+1 - V_t+1),   v_T = V_T
//   A_t = rho (r + g v_t+1 - V_t)
//   L   = -A log p + baseline_cost (v - V)^2 / 2 - entropy_cost H
#ifndef TRAIN_IMPALA_KERNELS_VTRACE_H
#define TRAIN_IMPALA_KERNELS_VTRACE_H

#include "kernels/rl/rollout.h"

typedef enum { CLIP_ABS_ONE, CLIP_SOFT_ASYMMETRIC, CLIP_NONE } RewardClipping;

HL_FN float clip_reward(int32_t clipping, float reward) {
    if (clipping == CLIP_NONE) return reward;
    if (clipping == CLIP_ABS_ONE) return hl_clamp(reward, -1.0f, 1.0f);
    return 5.0f * hl_tanh(reward / 5.0f) * (reward < 0.0f ? 0.3f : 1.0f);
}

// What V-trace needs of one step. vtrace_trace replaces the reward by v - V, which is also A.
typedef struct {
    float reward, discount, rho, value;
} TraceStep;

// The sums of these follow the gradient in its buffer.
typedef enum {
    VTRACE_POLICY_LOSS,
    VTRACE_BASELINE_LOSS,
    VTRACE_ENTROPY,
    VTRACE_RHO,
    VTRACE_TERMS
} VtraceTerm;

// Rows are [steps + 1][unrolls]. The last step only gives its value.
typedef struct {
    Rollout rollout;
    const int32_t *samples; // [rows]: each row's sample in the rollout
    int32_t steps, unrolls;
    float discounting, baseline_cost, entropy_cost;
    int32_t clipping;        // a RewardClipping
    float *outputs, *values; // become their gradients
    TraceStep *trace;        // [rows]
    float *terms;            // [rows][VTRACE_TERMS]
} VtraceArgs;

// Launch them in this order.
DECLARE_KERNEL(vtrace_importance, VtraceArgs) // an item for each row
// An item for each unroll. It needs only `trace` and the sizes.
DECLARE_KERNEL(vtrace_trace, VtraceArgs)
DECLARE_KERNEL(vtrace_loss, VtraceArgs) // an item for each row

#endif
