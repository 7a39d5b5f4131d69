// The general path's rollout kernels. The logic of a step is in rollout.h.
#include "kernels/rl/collect.h"

HL_FN float *current_record(const Rollout *r, int64_t env) {
    return sample_record(&r->samples, rollout_step(r) * r->batch.count + env);
}

HL_FN const float *current_obs(const Rollout *r, int64_t env) {
    return obs_row(&r->batch.obs, r->batch.observations, env);
}

HL_FN void collect_inputs(const CollectArgs *a, int64_t env, int32_t i) {
    const Rollout *r = &a->rollout;
    a->inputs[env * a->columns + i] =
        scaled_input(&r->normalizer, &r->batch.obs, current_obs(r, env), i);
}
CELL_KERNEL(collect_inputs, CollectArgs)

HL_FN void collect_observations(const CollectArgs *a, int64_t env, int32_t word) {
    const Rollout *r = &a->rollout;
    current_record(r, env)[word] = current_obs(r, env)[r->batch.obs.words - a->columns + word];
}
CELL_KERNEL(collect_observations, CollectArgs)

HL_FN void collect_actions(const CollectArgs *a, int64_t env) {
    const Rollout *r = &a->rollout;
    const Head *head = &r->head;
    PolicyOutput output = {a->outputs + env * head->outputs, a->variances + env * head->outputs,
                           a->hidden + env * head->sde_inputs, a->values[env]};
    rollout_act(r, *r->clock, rollout_step(r), env, output, current_record(r, env),
                r->batch.actions + env * head->space.count);
}
ITEM_KERNEL(collect_actions, CollectArgs)

HL_FN void collect_outcomes(const CollectArgs *a, int64_t env) {
    const Rollout *r = &a->rollout;
    int32_t step = rollout_step(r);
    StepResult outcome = r->batch.outcomes[env];
    rollout_store_outcome(r, step, env, outcome);
    if (needs_next_value(r, step, outcome.done))
        rollout_store_next_value(r, step, env, current_obs(r, env), a->values[env]);
}
ITEM_KERNEL(collect_outcomes, CollectArgs)

HL_FN void states_keep(const CollectArgs *a, int64_t env, int32_t i) {
    const Rollout *r = &a->rollout;
    int32_t step = rollout_step(r);
    if (step % r->rnn_state.period == 0)
        rollout_state(r, step, env)[i] = r->rnn_state.now[env * a->columns + i];
}
CELL_KERNEL(states_keep, CollectArgs)

// Writes the feedback inputs, and clears the rest of the RNN state where an episode has ended.
HL_FN void states_advance(const CollectArgs *a, int64_t env, int32_t i) {
    const Rollout *r = &a->rollout;
    const StepResult *outcome = &r->batch.outcomes[env];
    float *state = &r->rnn_state.now[env * a->columns + i];
    int32_t feedback = i - (a->columns - r->rnn_state.feedbacks);
    if (feedback >= 0)
        *state = feedback_of(&r->head, outcome->reward,
                             r->batch.actions + env * r->batch.components, feedback);
    else if (outcome->done != DONE_NONE) *state = 0.0f;
}
CELL_KERNEL(states_advance, CollectArgs)

HL_FN void clock_advance(const ClockArgs *a, int64_t index) { a->clock[index] += a->steps; }
MULTIRUN_ITEM_KERNEL(clock_advance, ClockArgs)
