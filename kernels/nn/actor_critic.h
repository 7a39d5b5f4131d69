// Stable-Baselines3's policies: a tower for the policy, one for the value, for continuous actions a
// log_std, and for pictures a trunk under the towers. This is the general path through them.
#ifndef KERNELS_NN_ACTOR_CRITIC_H
#define KERNELS_NN_ACTOR_CRITIC_H

#include "kernels/image/trunk.h"
#include "kernels/nn/mlp.h"
#include "kernels/rl/head.h"

enum { POLICY_TOWER, VALUE_TOWER, TOWERS };

typedef struct {
    Mlp towers[TOWERS];
    Head head;
    int64_t log_std,
        spreads;         // its offset and size: [components], or under gSDE [hidden][components]
    int64_t size;        // of the flat buffer, padding included
    float *parameters;   // on the device
    int32_t trunk_count; // 0, one that the towers share, or one each
    Trunk trunks[TOWERS];
} ActorCritic;

// The caller fills `inputs`, or with trunks `pictures`.
typedef struct {
    const ActorCritic *network;
    MlpData data;
    float *inputs; // [rows][inputs]
    Pictures pictures;
    TrunkPass trunks[TOWERS];
    float *value_slopes; // [rows][features], where the towers share a trunk
    MlpPass towers[TOWERS];
    float *variances; // [rows][outputs]
    float *sigma2;    // [spreads]: e^(2 log_std)
    float *squares;   // [rows][hidden], of the last hidden layer, for gSDE
} ActorCriticPass;

typedef struct {
    int32_t rows;
    int32_t depth; // frames of a picture, for trunks
    bool backward, bf16;
} PassShape;

void actor_critic_plan(ActorCriticPass *pass, const ActorCritic *network, PassShape shape,
                       const Device *device, Memory *memory);
// After the plan is committed. `gradient` is NULL where there is no backward pass.
bool actor_critic_open(ActorCriticPass *pass, const Blas *blas, float *gradient, Queue *queue,
                       Error *error);
void actor_critic_close(ActorCriticPass *pass);

// The input of the policy's output layer.
const float *actor_critic_hidden(const ActorCriticPass *pass);

// Comes between a change of the parameters and the next pass.
void actor_critic_load(const ActorCriticPass *pass, Queue *queue);
// To both towers' outputs and the variances.
void actor_critic_forward(const ActorCriticPass *pass, Queue *queue);
// To the value tower's output alone.
void actor_critic_value(const ActorCriticPass *pass, Queue *queue);
// From the gradients that have replaced the forward pass's results to data.gradient.
void actor_critic_backward(const ActorCriticPass *pass, Queue *queue);

#endif
