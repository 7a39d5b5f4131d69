#include "kernels/rl/collect_pictures.h"

HL_FN float *picture_of(const PictureArgs *a, int64_t env) {
    const Batch *batch = &a->rollout.batch;
    return view_row(&batch->view, a->final ? a->timeouts.views : batch->views, env);
}

HL_FN void pictures_point(const PictureArgs *a, int64_t env) {
    a->pictures[env] = (const uint8_t *)picture_of(a, env);
}
ITEM_KERNEL(pictures_point, PictureArgs)

// The first step also stores the older frames of its stack.
HL_FN void pictures_store(const PictureArgs *a, int64_t index, HlTeam team) {
    const Rollout *r = &a->rollout;
    const Film film = r->film;
    int64_t env = index / a->pieces;
    int32_t step = rollout_step(r), first = (int32_t)(index % a->pieces) * PIECE_WORDS;
    int32_t words = MIN(DIVIDE_UP(film.bytes, 4) - first, PIECE_WORDS);
    const float *view = picture_of(a, env);
    for (int32_t k = step == 0 ? 0 : film.depth - 1; k < film.depth; k++) {
        uint32_t *frame = (uint32_t *)film_frame(&film, r->batch.count, step + k, env);
        INDEPENDENT
        HL_EACH (team, i, words) frame[first + i] = film_word(&film, view, k, first + i);
    }
}
TEAM_KERNEL(pictures_store, PictureArgs, PICTURE_LANES)

HL_FN void timeouts_keep(const PictureArgs *a, int64_t env, HlTeam team) {
    const Rollout *r = &a->rollout;
    Outcome outcome = r->batch.outcomes[env];
    if (team.lane == 0) rollout_store_outcome(r, rollout_step(r), env, outcome);
    if (outcome.end != END_TIMEOUT || !a->timeouts.views) return;
    if (team.lane == 0) a->timeouts.steps[env] = rollout_step(r) + 1;
    uint32_t *kept = (uint32_t *)view_row(&r->batch.view, a->timeouts.views, env);
    HL_EACH (team, i, r->batch.view.words) kept[i] = ((const uint32_t *)picture_of(a, env))[i];
}
TEAM_KERNEL(timeouts_keep, PictureArgs, PICTURE_LANES)

HL_FN void values_settle(const PictureArgs *a, int64_t env) {
    const Rollout *r = &a->rollout;
    int32_t step = (a->final ? a->timeouts.steps[env] : r->steps) - 1;
    if (a->final) a->timeouts.steps[env] = 0;
    if (a->final ? step >= 0 : r->ends[step * r->batch.count + env] == END_NONE)
        rollout_store_next_value(r, step, env, picture_of(a, env), a->values[env]);
}
ITEM_KERNEL(values_settle, PictureArgs)
