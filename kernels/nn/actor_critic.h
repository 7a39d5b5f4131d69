// A network with a policy and a value, and the general path through it. From the inputs up it has:
//
//   a front   nothing, dense layers, or for images a trunk, which the towers may share
//   a core    layers of LSTM, if it is recurrent
//   towers    one for the policy and one for the value, and for continuous actions a log_std
#ifndef KERNELS_NN_ACTOR_CRITIC_H
#define KERNELS_NN_ACTOR_CRITIC_H

#include "kernels/nn/old/trunk.h"
#include "kernels/nn/ops/lstm.h"
#include "kernels/rl/distribution.h"

enum { POLICY_TOWER, VALUE_TOWER, TOWERS };
enum { CORE_MAX_DEPTH = 4 };

// What lies between the front and the value tower of a recurrent network.
typedef enum {
    CRITIC_OWN_CORE,
    CRITIC_SHARED_CORE,
    CRITIC_BORROWED_CORE, // shared, but only the policy trains it
    CRITIC_LINEAR
} CriticKind;

typedef struct {
    Mlp towers[TOWERS];
    Head head;
    int64_t log_std,
        log_std_count;   // its offset and size: [components], or under gSDE [hidden][components]
    int64_t size;        // of the flat buffer, padding included
    float *parameters;   // on the device
    int32_t trunk_count; // 0, one that the towers share, or one each
    Trunk trunks[TOWERS];
    Mlp encoder; // in place of a trunk; may have no layers

    int32_t core_depth; // 0 unless it is recurrent
    CriticKind critic;
    Lstm cores[TOWERS][CORE_MAX_DEPTH];
    Mlp linear_critic;
    // An environment's state is that of each layer in turn, and then the feedback that the first
    // layer takes: the last reward and action.
    int32_t state_floats, feedbacks;
} ActorCritic;

static inline int32_t core_count(const ActorCritic *network) {
    return network->core_depth ? 1 + (network->critic == CRITIC_OWN_CORE) : 0;
}

typedef struct {
    int32_t steps, sequences; // rows are [steps][sequences]
    int32_t depth;            // frames of an image, for trunks
    bool backward, bf16;
} PassShape;

// The caller fills `inputs`, or with trunks `images`, and with a core `states`. A backward pass
// also takes `starts` and `feedback`.
typedef struct {
    const ActorCritic *network;
    PassShape shape;
    MlpData data;
    float *inputs; // [rows][inputs]
    FrameStack images;
    float *states;   // [sequences][state_floats]
    uint8_t *starts; // [rows]
    float *feedback; // [rows][feedbacks]
    Buffer *states_buffer;

    TrunkPass trunks[TOWERS];
    MlpPass encoder, linear_critic, towers[TOWERS];
    LstmPass cores[TOWERS][CORE_MAX_DEPTH];
    float *encoder_grads;
    // The value's gradient where its way joins the policy's, and the gradient that it is added to.
    float *value_grads, *joined_grads;
    int64_t joined_count;
    float *variances; // [rows][outputs]
    float *sigma2;    // [spreads]: e^(2 log_std)
    float *squares;   // [rows][hidden], of the last hidden layer, for gSDE
} ActorCriticPass;

void actor_critic_plan(ActorCriticPass *pass, const ActorCritic *network, PassShape shape,
                       const Device *device, Memory *memory);
// After the plan is committed. `gradient` is NULL where there is no backward pass.
bool actor_critic_open(ActorCriticPass *pass, const Blas *blas, float *gradient, Queue *queue,
                       Error *error);
void actor_critic_close(ActorCriticPass *pass);

// The input of the policy's output layer.
const float *actor_critic_hidden(const ActorCriticPass *pass);

// Every sequence starts an episode.
void actor_critic_forget(const ActorCriticPass *pass, Queue *queue);
// Comes between a change of the parameters and the next pass.
void actor_critic_load(const ActorCriticPass *pass, Queue *queue);
// To both towers' outputs and the variances. Unless it is a backward pass, the states move on.
void actor_critic_forward(const ActorCriticPass *pass, Queue *queue);
// To the value tower's output alone. The states stay.
void actor_critic_value(const ActorCriticPass *pass, Queue *queue);
// From the gradients that have replaced the forward pass's results to data.gradient.
void actor_critic_backward(const ActorCriticPass *pass, Queue *queue);

#endif
