#include "kernels/rl/ppo_minibatch.h"

HL_FN float *row_record(const PpoLoss *loss, int64_t row) {
    return sample_record(&loss->samples, hand_sample(&loss->minibatch->hand, (int32_t)row));
}

HL_FN void minibatch_gather(const MinibatchArgs *a, int64_t row, int32_t i) {
    const PpoLoss *loss = &a->loss;
    a->inputs[row * a->columns + i] =
        row < loss->minibatch->hand.size
            ? scaled_input(&loss->scaler, &loss->samples.view, row_record(loss, row), i)
            : 0.0f;
}
CELL_KERNEL(minibatch_gather, MinibatchArgs)

HL_FN void minibatch_point(const MinibatchFrames *a, int64_t row) {
    const Hand *hand = &a->minibatch->hand;
    const uint8_t **frames = a->frames + row * a->film.depth;
    if (row < hand->size)
        film_point(&a->film, a->ends, a->envs, hand_sample(hand, (int32_t)row), frames);
    else
        for (int32_t k = 0; k < a->film.depth; k++) frames[k] = (const uint8_t *)0;
}
ITEM_KERNEL(minibatch_point, MinibatchFrames)

HL_FN void minibatch_loss(const MinibatchArgs *a, int64_t row) {
    const PpoLoss *loss = &a->loss;
    float *outputs = a->outputs + row * loss->head.outputs;
    float *variances = a->variances + row * loss->head.outputs;
    float terms[ALL_TERMS] = {0.0f};
    if (row < loss->minibatch->hand.size) {
        float *record = row_record(loss, row);
        Experience experience = record_experience(&loss->samples, record);
        Distribution d = {outputs, variances, view_mask(&loss->samples.view, record)};
        ppo_policy_loss(&loss->head, loss->minibatch, experience, d, terms);
        ppo_value_loss(loss->minibatch, experience.old, a->values + row, terms + TOWER_TERMS);
    } else {
        for (int32_t j = 0; j < loss->head.outputs; j++) outputs[j] = variances[j] = 0.0f;
        a->values[row] = 0.0f;
    }
    for (int32_t i = 0; i < ALL_TERMS; i++) a->terms[row * ALL_TERMS + i] = terms[i];
}
ITEM_KERNEL(minibatch_loss, MinibatchArgs)
