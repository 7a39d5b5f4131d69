// Stores a rollout's frames, and bootstraps the values after truncations and the last step.
#include "kernels/rl/collect_images.h"

HL_FN float *image_of(const ImageArgs *a, int64_t env) {
    const EnvBatch *batch = &a->rollout.batch;
    return obs_row(&batch->obs, a->final ? a->truncations.observations : batch->observations, env);
}

HL_FN void images_point(const ImageArgs *a, int64_t env) {
    a->images[env] = (const uint8_t *)image_of(a, env);
}
ITEM_KERNEL(images_point, ImageArgs)

// The first step also stores the older frames of its stack.
HL_FN void images_store(const ImageArgs *a, int64_t index, HlTeam team) {
    const Rollout *r = &a->rollout;
    const FrameBuffer frame_buffer = r->frame_buffer;
    int64_t env = index / a->pieces;
    int32_t step = rollout_step(r), first = (int32_t)(index % a->pieces) * PIECE_WORDS;
    int32_t words = MIN(DIVIDE_UP(frame_buffer.bytes, 4) - first, PIECE_WORDS);
    const float *obs = image_of(a, env);
    for (int32_t k = step == 0 ? 0 : frame_buffer.depth - 1; k < frame_buffer.depth; k++) {
        uint32_t *frame =
            (uint32_t *)frame_buffer_frame(&frame_buffer, r->batch.count, step + k, env);
        INDEPENDENT
        HL_EACH (team, i, words)
            frame[first + i] = frame_buffer_word(&frame_buffer, obs, k, first + i);
    }
}
TEAM_KERNEL(images_store, ImageArgs, IMAGE_LANES)

HL_FN void timeouts_keep(const ImageArgs *a, int64_t env, HlTeam team) {
    const Rollout *r = &a->rollout;
    StepResult outcome = r->batch.outcomes[env];
    if (team.lane == 0) rollout_store_outcome(r, rollout_step(r), env, outcome);
    if (outcome.done != DONE_TRUNCATED || !a->truncations.observations) return;
    if (team.lane == 0) a->truncations.steps[env] = rollout_step(r) + 1;
    uint32_t *kept = (uint32_t *)obs_row(&r->batch.obs, a->truncations.observations, env);
    HL_EACH (team, i, r->batch.obs.words) kept[i] = ((const uint32_t *)image_of(a, env))[i];
}
TEAM_KERNEL(timeouts_keep, ImageArgs, IMAGE_LANES)

HL_FN void values_bootstrap(const ImageArgs *a, int64_t env) {
    const Rollout *r = &a->rollout;
    int32_t step = (a->final ? a->truncations.steps[env] : r->steps) - 1;
    if (a->final) a->truncations.steps[env] = 0;
    if (a->final ? step >= 0 : r->dones[step * r->batch.count + env] == DONE_NONE)
        rollout_store_next_value(r, step, env, image_of(a, env), a->values[env]);
}
ITEM_KERNEL(values_bootstrap, ImageArgs)
