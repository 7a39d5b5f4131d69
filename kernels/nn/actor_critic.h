// Stable-Baselines3's MlpPolicy: a tower for the policy, one for the value, and for continuous
// actions a log_std. This is the general path through it.
#ifndef KERNELS_NN_ACTOR_CRITIC_H
#define KERNELS_NN_ACTOR_CRITIC_H

#include "kernels/nn/mlp.h"
#include "kernels/rl/head.h"

enum { POLICY_TOWER, VALUE_TOWER, TOWERS };

typedef struct {
    Mlp towers[TOWERS];
    Head head;
    int64_t log_std,
        spreads;       // its offset and size: [components], or under gSDE [hidden][components]
    int64_t size;      // of the flat buffer, padding included
    float *parameters; // on the device
} ActorCritic;

typedef struct {
    const ActorCritic *network;
    MlpData data;
    MlpPass towers[TOWERS];
    float *variances; // [rows][outputs]
    float *sigma2;    // [spreads]: e^(2 log_std)
    float *squares;   // [rows][hidden], of the last hidden layer, for gSDE
} ActorCriticPass;

void actor_critic_plan(ActorCriticPass *pass, const ActorCritic *network, int32_t rows,
                       bool backward, Memory *memory);
// After the plan is committed. `gradient` is NULL where there is no backward pass.
void actor_critic_start(ActorCriticPass *pass, const Blas *blas, float *gradient, Queue *queue);

// The input of the policy's output layer.
float *actor_critic_hidden(const ActorCriticPass *pass);

// From data.inputs to both towers' outputs and the variances.
void actor_critic_forward(const ActorCriticPass *pass, Queue *queue);
// From the gradients that have replaced those results to data.gradient.
void actor_critic_backward(const ActorCriticPass *pass, Queue *queue);

#endif
