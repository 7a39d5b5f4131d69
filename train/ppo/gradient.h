// The gradient of PPO's loss on the minibatch that is next, on either path.
#ifndef TRAIN_PPO_GRADIENT_H
#define TRAIN_PPO_GRADIENT_H

#include "kernels/fused/fused.h"
#include "kernels/rl/gather.h"
#include "train/ppo/kernels/minibatch.h"
#include "train/run/trainer.h"

typedef struct {
    const ActorCritic *network;
    bool fused;
    int64_t stride;        // the parameters, and a chunk for the terms
    float *sum;            // [stride]
    double *squares;       // for each chunk of it
    const uint64_t *fault; // raises the alarm; may be NULL

    FusedUpdate update;   // its loss serves both paths
    ActorCriticPass pass; // general path
    float *terms;
    MinibatchGather gather;
    const MinibatchSampler *sampler;
} Gradient;

// With `resident` there is one slice, whatever the minibatch's size.
void gradient_plan(Gradient *gradient, Trainer *trainer, const ActorCritic *network,
                   const MinibatchSampler *sampler, bool resident);
bool gradient_open(Gradient *gradient, Trainer *trainer, const Rollout *rollout,
                   Minibatch *minibatch, Error *error);
// Leaves `sum` and `squares`, of this rank's samples.
void gradient_compute(const Gradient *gradient, Queue *queue);
// Makes both those of every rank's samples. The terms and the alarm are summed with the rest.
void gradient_all_reduce(const Gradient *gradient, Ranks *ranks, Queue *queue);

#endif
