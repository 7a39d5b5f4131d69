// The kernels that copy the actors' unrolls into the ring, and pick the learner's batch from it.
#include "train/impala/kernels/unrolls.h"

HL_FN void copy_words(void *to, const void *from, int32_t count, HlTeam team) {
    INDEPENDENT
    HL_EACH (team, i, count) ((uint32_t *)to)[i] = ((const uint32_t *)from)[i];
}

HL_FN void push_frame(const UnrollsPush *a, int32_t frame, int64_t env, int64_t place,
                      HlTeam team) {
    const FrameBuffer *frame_buffer = &a->played.frame_buffer;
    const EnvBatch *batch = &a->played.batch;
    uint8_t *to = frame_buffer_frame(&a->ring.frame_buffer, a->ring.batch.count, frame, place);
    if (frame + 1 < push_rows(&a->ring)) {
        copy_aligned(to, frame_buffer_frame(frame_buffer, batch->count, frame, env),
                     frame_buffer->bytes, team);
        return;
    }
    const float *obs = obs_row(&batch->obs, batch->observations, env);
    HL_EACH (team, word, DIVIDE_UP(frame_buffer->bytes, 4))
        ((uint32_t *)to)[word] =
            frame_buffer_word(frame_buffer, obs, frame_buffer->depth - 1, word);
}

HL_FN void unrolls_push(const UnrollsPush *a, int64_t index, HlTeam team) {
    const Rollout *played = &a->played, *ring = &a->ring;
    const EnvBatch *batch = &played->batch;
    int32_t step = (int32_t)(index / batch->count), kept = played->samples.obs.words;
    int64_t env = index % batch->count, place = (a->first + env) % ring->batch.count;
    if (played->frame_buffer.frames) push_frame(a, step, env, place, team);
    if (step == 0)
        copy_words(rollout_state(ring, 0, place), rollout_state(played, 0, env),
                   played->rnn_state.floats, team);
    if (step > played->steps) return;

    int64_t to = step * ring->batch.count + place;
    float *record = sample_record(&ring->samples, to);
    if (step == played->steps) {
        copy_words(record, obs_row(&batch->obs, batch->observations, env) + batch->obs.words - kept,
                   kept, team);
        return;
    }
    copy_words(record, sample_record(&played->samples, index), kept + batch->components + 1, team);
    if (team.lane != 0) return;
    ring->rewards[to] = played->rewards[index];
    ring->dones[to] = played->dones[index];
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
