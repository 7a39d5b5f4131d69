// PPO's decisions, all made on the device: schedules, the next minibatch, early stopping.
#ifndef KERNELS_RL_PPO_CONTROL_H
#define KERNELS_RL_PPO_CONTROL_H

#include "kernels/optim/adam.h"
#include "kernels/rl/episodes.h"
#include "kernels/rl/fault.h"
#include "kernels/rl/moments.h"
#include "kernels/rl/ppo_loss.h"
#include "kernels/rl/report.h"

typedef struct {
    int64_t steps, rollouts, epochs;
} PpoCounters;

// One rollout's updates. It starts as zeros.
typedef struct {
    int64_t done; // minibatches
    float learning_rate;
    double sums[ALL_TERMS]; // over the minibatches; the KL divergence over the latest epoch's
    double loss;            // of the latest
} PpoRound;

typedef struct {
    HlSchedule learning_rate, clip_range, clip_range_vf;
    int64_t budget, envs;
    float ent_coef, vf_coef, max_grad_norm, target_kl;
    Deal deal;
    const Moments *advantages; // for each minibatch; null leaves them as they are

    Adam adam;             // the terms follow its gradient
    const double *squares; // from gradient_sum
    PpoCounters *counters;
    PpoRound *round;
    Minibatch *minibatch;
    uint64_t *fault;
} PpoControl;

HL_FN int64_t ppo_minibatches(const PpoControl *c) {
    return (int64_t)c->deal.epochs * c->deal.minibatches;
}

// (A - mean) / (std + 1e-8) with the n - 1 divisor, which a single sample goes without.
HL_FN void ppo_deal_next(const PpoControl *c) {
    Minibatch *m = c->minibatch;
    m->hand = deal_hand(&c->deal, c->round->done);
    double size = m->hand.size;
    m->weight = (float)(1 / size);
    m->advantage_mean = 0.0f;
    m->advantage_scale = 1.0f;
    if (!c->advantages || size == 1) return;
    Moments moments = c->advantages[c->round->done];
    m->advantage_mean = (float)moments.mean;
    m->advantage_scale = (float)(1 / (sqrt(moments.variance * size / (size - 1)) + 1e-8));
}

// One thread calls this between a minibatch's gradient and the optimiser's step.
HL_FN void ppo_conclude_minibatch(const PpoControl *c, double squared_norm) {
    c->adam.step->apply = false;
    if (c->minibatch->stopped) return;
    PpoRound *round = c->round;
    const float *terms = c->adam.gradient + c->adam.size;
    if (round->done++ % c->deal.minibatches == 0) {
        c->counters->epochs++;
        round->sums[TERM_KL] = 0;
    }
    for (int32_t i = 0; i <= TERM_VALUE_LOSS; i++) round->sums[i] += terms[i];
    float loss = terms[TERM_POLICY_LOSS] + c->vf_coef * terms[TERM_VALUE_LOSS] -
                 c->ent_coef * terms[TERM_ENTROPY];
    round->loss = loss;

    double norm = sqrt(squared_norm);
    bool sound = hl_is_finite(loss) && hl_is_finite((float)norm);
    if (!sound)
        fault_note(c->fault, c->envs, c->deal.samples / c->envs,
                   hl_is_finite(loss) ? FAULT_GRADIENT : FAULT_LOSS, 0);
    c->minibatch->stopped = !sound || terms[TERM_KL] > 1.5f * c->target_kl;
    if (c->minibatch->stopped) return;
    adam_decide(&c->adam, round->learning_rate, norm, c->max_grad_norm);
    if (round->done < ppo_minibatches(c)) ppo_deal_next(c);
}

DECLARE_KERNEL(ppo_begin, PpoControl)  // one item, after the rollout
DECLARE_KERNEL(ppo_decide, PpoControl) // one team, after each gradient

// In the order of Report.metrics.
typedef enum {
    PPO_EPISODE_RETURN,
    PPO_EPISODE_LENGTH,
    PPO_APPROX_KL,
    PPO_CLIP_FRACTION,
    PPO_CLIP_RANGE,
    PPO_CLIP_RANGE_VF,
    PPO_ENTROPY_LOSS,
    PPO_EXPLAINED_VARIANCE,
    PPO_LEARNING_RATE,
    PPO_LOSS,
    PPO_UPDATES,
    PPO_POLICY_LOSS,
    PPO_STD,
    PPO_VALUE_LOSS,
    PPO_METRICS
} PpoMetric;

typedef struct {
    PpoControl control;
    Window window;
    bool after_update;    // otherwise only what a checkpoint holds is reported
    const Moments *fit;   // of all advantages, then of all returns
    const float *log_std; // [spreads]
    int32_t spreads;
    Report *report;
} PpoReportArgs;

DECLARE_KERNEL(ppo_report, PpoReportArgs) // one team; after an update it closes the iteration

enum { PPO_CONTROL_LANES = 128 };

#endif
