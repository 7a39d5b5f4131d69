#include "kernels/rl/unrolls.h"

HL_FN void copy_words(void *to, const void *from, int32_t count, HlTeam team) {
    INDEPENDENT
    HL_EACH (team, i, count) ((uint32_t *)to)[i] = ((const uint32_t *)from)[i];
}

HL_FN void push_frame(const UnrollsPush *a, int32_t frame, int64_t env, int64_t place,
                      HlTeam team) {
    const Film *film = &a->played.film;
    const Batch *batch = &a->played.batch;
    uint8_t *to = film_frame(&a->ring.film, a->ring.batch.count, frame, place);
    if (frame + 1 < push_rows(&a->ring)) {
        copy_aligned(to, film_frame(film, batch->count, frame, env), film->bytes, team);
        return;
    }
    const float *view = view_row(&batch->view, batch->views, env);
    HL_EACH (team, word, DIVIDE_UP(film->bytes, 4))
        ((uint32_t *)to)[word] = film_word(film, view, film->depth - 1, word);
}

HL_FN void unrolls_push(const UnrollsPush *a, int64_t index, HlTeam team) {
    const Rollout *played = &a->played, *ring = &a->ring;
    const Batch *batch = &played->batch;
    int32_t step = (int32_t)(index / batch->count), kept = played->samples.view.words;
    int64_t env = index % batch->count, place = (a->first + env) % ring->batch.count;
    if (played->film.frames) push_frame(a, step, env, place, team);
    if (step == 0)
        copy_words(rollout_state(ring, 0, place), rollout_state(played, 0, env),
                   played->recurrence.floats, team);
    if (step > played->steps) return;

    int64_t to = step * ring->batch.count + place;
    float *record = sample_record(&ring->samples, to);
    if (step == played->steps) {
        copy_words(record, view_row(&batch->view, batch->views, env) + batch->view.words - kept,
                   kept, team);
        return;
    }
    copy_words(record, sample_record(&played->samples, index), kept + batch->components + 1, team);
    if (team.lane != 0) return;
    ring->rewards[to] = played->rewards[index];
    ring->ends[to] = played->ends[index];
}
TEAM_KERNEL(unrolls_push, UnrollsPush, PUSH_LANES)

HL_FN void unrolls_pick(const UnrollsPick *a, int64_t row) {
    int64_t place = (*a->updates * a->batch + row % a->batch) % a->places;
    a->samples[row] = (int32_t)(row / a->batch * a->places + place);
}
ITEM_KERNEL(unrolls_pick, UnrollsPick)

HL_FN void words_copy(const WordsCopy *a, int64_t row, int32_t i) {
    a->to[row * a->to_stride + i] = a->from[row * a->from_stride + i];
}
CELL_KERNEL(words_copy, WordsCopy)
