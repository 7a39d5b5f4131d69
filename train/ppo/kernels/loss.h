// PPO's loss for one sample (Schulman et al., 2017), as Stable-Baselines3 defines it:
//
//   L = -min(A q, A clip(q, 1 - c, 1 + c)) + vf_coef (R - V)^2 - ent_coef H,   q = p / p_old
#ifndef TRAIN_PPO_KERNELS_LOSS_H
#define TRAIN_PPO_KERNELS_LOSS_H

#include "kernels/rl/distribution.h"
#include "kernels/rl/minibatch.h"
#include "kernels/rl/samples.h"

// The minibatch that is next. It lives on the device, so one recording serves for all of them.
typedef struct {
    MinibatchIndices indices;
    float weight; // of one sample: 1 / size
    float advantage_mean, advantage_scale;
    float ent_coef, vf_coef;
    float clip_range, clip_range_vf; // the second is NaN for none
    bool stopped;                    // by target_kl or a fault: there is nothing left to do
} Minibatch;

typedef struct {
    Samples samples;
    ObsNormalizer normalizer;
    Head head;
    Minibatch *minibatch;
} PpoLoss;

// The means of these follow the gradient in its buffer, so that whatever sums one sums the other.
// Each tower has TOWER_TERMS places.
typedef enum {
    TERM_POLICY_LOSS,
    TERM_ENTROPY,
    TERM_KL,
    TERM_CLIPPED,
    TERM_VALUE_LOSS,
    TOWER_TERMS = TERM_VALUE_LOSS,
    ALL_TERMS = 2 * TOWER_TERMS
} Term;

// What the loss needs of a record besides its mask.
typedef struct {
    const HlAction *action;
    Estimates old;
} Experience;

HL_FN Experience record_experience(const Samples *samples, float *record) {
    Experience experience = {record_action(samples, record), *record_estimates(samples, record)};
    return experience;
}

// Replaces the outputs and variances by their gradients, and adds to the policy's terms.
HL_FN void ppo_policy_loss(const Head *head, const Minibatch *m, Experience e, Distribution d,
                           float terms[TOWER_TERMS]) {
    float entropy = head_prepare(head, d);
    float log_ratio = head_log_prob(head, d, e.action) - e.old.log_prob;
    float ratio = hl_exp(log_ratio);
    float advantage = (e.old.advantage - m->advantage_mean) * m->advantage_scale;
    float gain = advantage * ratio;
    float clipped_gain = advantage * hl_clamp(ratio, 1.0f - m->clip_range, 1.0f + m->clip_range);
    bool clipped = clipped_gain < gain;
    head_backward(head, d, e.action, clipped ? 0.0f : -gain * m->weight, -m->ent_coef * m->weight);

    terms[TERM_POLICY_LOSS] -= (clipped ? clipped_gain : gain) * m->weight;
    terms[TERM_ENTROPY] += entropy * m->weight;
    terms[TERM_KL] += (ratio - 1.0f - log_ratio) * m->weight;
    terms[TERM_CLIPPED] += fabsf(ratio - 1.0f) > m->clip_range ? m->weight : 0.0f;
}

// The same for the value.
HL_FN void ppo_value_loss(const Minibatch *m, Estimates old, float *value,
                          float terms[TOWER_TERMS]) {
    float change = *value - old.value;
    bool clipped = fabsf(change) > m->clip_range_vf;
    float miss = (clipped ? copysignf(m->clip_range_vf, change) : change) - old.advantage;
    *value = clipped ? 0.0f : 2.0f * m->vf_coef * miss * m->weight;
    terms[TERM_VALUE_LOSS - TOWER_TERMS] += miss * miss * m->weight;
}

#endif
