#include "kernels/rl/gather.h"

// A lane loads several inputs before it stores one, so that on a GPU their latencies overlap.
enum { GATHER_AHEAD = HL_GPU ? 4 : 1 };

HL_FN void gather_inputs(const MinibatchGather *a, int64_t row, int32_t lane) {
    const Rollout *r = &a->rollout;
    const int64_t sample = a->samples[row];
    const int32_t count = r->samples.obs.inputs, lanes = HL_GPU ? a->columns : 1;
    // A row of zeros reads the first record, so that a CPU's loop has no branch.
    const float *record = sample_record(&r->samples, MAX(sample, 0));
    INDEPENDENT
    for (int32_t first = lane; first < count; first += GATHER_AHEAD * lanes) {
        float inputs[GATHER_AHEAD];
        UNROLL
        for (int32_t k = 0; k < GATHER_AHEAD; k++)
            inputs[k] = scaled_input(&r->normalizer, &r->samples.obs, record,
                                     k && first + k * lanes >= count ? first : first + k * lanes);
        UNROLL
        for (int32_t k = 0; k < GATHER_AHEAD; k++)
            if (first + k * lanes < count)
                rows_put(a->inputs, row, first + k * lanes, sample < 0 ? 0.0f : inputs[k]);
    }
}
CELL_KERNEL(gather_inputs, MinibatchGather)

HL_FN const float *first_state(const Rollout *r, int64_t sample) {
    return rollout_state(r, (int32_t)(sample / r->batch.count), sample % r->batch.count);
}

HL_FN void gather_rows(const MinibatchGather *a, int64_t row) {
    const Rollout *r = &a->rollout;
    const RnnState *memory = &r->rnn_state;
    int64_t sample = a->samples[row], before = sample - r->batch.count;
    const uint8_t **frames = a->frames + row * r->frame_buffer.depth;
    if (a->frames && sample >= 0)
        frame_buffer_point(&r->frame_buffer, r->dones, r->batch.count, sample, frames);
    for (int32_t k = 0; a->frames && sample < 0 && k < r->frame_buffer.depth; k++)
        frames[k] = (const uint8_t *)0;
    if (!a->starts) return;

    bool first = row < a->sequences;
    a->starts[row] = sample >= 0 && !first && r->dones[before] != DONE_NONE;
    for (int32_t i = 0; i < memory->feedbacks; i++)
        a->feedback[row * memory->feedbacks + i] =
            sample < 0 ? 0.0f
            : first
                ? first_state(r, sample)[memory->floats - memory->feedbacks + i]
                : feedback_of(&r->head, r->rewards[before],
                              record_action(&r->samples, sample_record(&r->samples, before)), i);
}
ITEM_KERNEL(gather_rows, MinibatchGather)

HL_FN void gather_states(const MinibatchGather *a, int64_t sequence, int32_t i) {
    int64_t sample = a->samples[sequence];
    a->states[sequence * a->columns + i] = sample < 0 ? 0.0f : first_state(&a->rollout, sample)[i];
}
CELL_KERNEL(gather_states, MinibatchGather)

#if !HL_GPU
void gather_open(MinibatchGather *gather, const Rollout *rollout, const NetPass *pass) {
    *gather = (MinibatchGather){*rollout,
                                gather->samples,
                                .sequences = pass->shape.sequences,
                                .inputs = pass_inputs(pass),
                                .frames = pass->images.frames,
                                .states = pass->states,
                                .feedback = pass->feedback,
                                .starts = pass->starts};
}

void gather_pass(const MinibatchGather *gather, const NetPass *pass, Queue *queue) {
    MinibatchGather a = *gather;
    int64_t rows = pass->rows;
    const int32_t inputs = a.rollout.samples.obs.inputs;
    a.columns = MIN(DIVIDE_UP(inputs, 4), queue->device->is_gpu ? 32 : 1);
    gather_inputs_launch(queue, grid_items(rows * a.columns, inputs), &a);
    if (a.frames || a.starts) gather_rows_launch(queue, grid_items(rows, 20), &a);
    a.columns = a.rollout.rnn_state.floats;
    gather_states_launch(queue, grid_items((int64_t)a.sequences * a.columns, 1), &a);
}
#endif
