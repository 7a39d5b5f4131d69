#include "kernels/nn/actor_critic.h"

#include "kernels/nn/ops/elementwise.h"

const float *actor_critic_hidden(const ActorCriticPass *pass) {
    const MlpPass *policy = &pass->towers[POLICY_TOWER];
    return policy->mlp->depth > 1 ? policy->results[policy->mlp->depth - 2] : policy->inputs;
}

// sigma^2, or under gSDE hidden^2 sigma^2 + 1e-6.
static void variances_forward(const ActorCriticPass *pass, Queue *queue) {
    const ActorCritic *network = pass->network;
    int32_t rows = pass->towers[0].rows, hidden = network->head.sde_inputs;
    Grid cells = grid_items((int64_t)rows * network->head.outputs, 1);
    variance_forward_launch(
        queue, grid_items(network->log_std_count, 1),
        &(Elementwise){pass->sigma2, .x = network->parameters + network->log_std});
    if (hidden == 0) {
        repeat_row_launch(
            queue, cells,
            &(Elementwise){pass->variances, pass->sigma2, .columns = network->head.outputs});
        return;
    }
    square_launch(queue, grid_items((int64_t)rows * hidden, 1),
                  &(Elementwise){pass->squares, .x = actor_critic_hidden(pass)});
    blas_gemm(pass->data.blas, queue,
              &(Gemm){pass->variances, pass->squares, pass->sigma2, rows, network->head.outputs,
                      .k = hidden});
    add_constant_launch(queue, cells,
                        &(Elementwise){pass->variances, .constant = SDE_VARIANCE_FLOOR});
}

// No gradient passes from the variance to the hidden layer.
static void variances_backward(const ActorCriticPass *pass, Queue *queue) {
    const ActorCritic *network = pass->network;
    int32_t rows = pass->towers[0].rows, hidden = network->head.sde_inputs;
    float *gradient = pass->data.gradient + network->log_std;
    if (hidden == 0)
        mlp_sum_rows(&pass->data, gradient, pass->variances, rows, network->head.outputs, queue);
    else
        blas_gemm(pass->data.blas, queue,
                  &(Gemm){gradient, pass->squares, pass->variances, hidden, network->head.outputs,
                          rows, .a_transposed = true});
    variance_backward_launch(queue, grid_items(network->log_std_count, 1),
                             &(Elementwise){gradient, .x = pass->sigma2});
}

void actor_critic_load(const ActorCriticPass *pass, Queue *queue) {
    for (int i = 0; i < pass->network->trunk_count; i++) trunk_load(&pass->trunks[i], queue);
}

void actor_critic_forget(const ActorCriticPass *pass, Queue *queue) {
    queue_zero(queue, pass->states,
               sizeof(float) * (size_t)pass->shape.sequences * (size_t)pass->network->state_floats);
}

static bool has_core(const ActorCritic *network, int tower) { return tower < core_count(network); }

static void front_forward(const ActorCriticPass *pass, int tower, Queue *queue) {
    const ActorCritic *network = pass->network;
    if (network->trunk_count)
        trunk_forward(&pass->trunks[MIN(tower, network->trunk_count - 1)], pass->images, queue);
    if (network->encoder.depth) mlp_forward(&pass->encoder, &pass->data, queue);
}

static void core_forward(const ActorCriticPass *pass, int tower, bool advances, Queue *queue) {
    for (int i = 0; has_core(pass->network, tower) && i < pass->network->core_depth; i++)
        lstm_forward(&pass->cores[tower][i], &pass->data, advances, queue);
}

static void core_backward(const ActorCriticPass *pass, int tower, Queue *queue) {
    for (int i = pass->network->core_depth - 1; has_core(pass->network, tower) && i >= 0; i--)
        lstm_backward(&pass->cores[tower][i], &pass->data, queue);
}

static void value_forward(const ActorCriticPass *pass, bool advances, Queue *queue) {
    core_forward(pass, VALUE_TOWER, advances, queue);
    if (pass->network->linear_critic.depth) mlp_forward(&pass->linear_critic, &pass->data, queue);
    mlp_forward(&pass->towers[VALUE_TOWER], &pass->data, queue);
}

// Whether the value comes from the policy's core, which leaves a trunk of its own unused.
static bool partials_core(const ActorCritic *network) {
    return network->critic == CRITIC_SHARED_CORE || network->critic == CRITIC_BORROWED_CORE;
}

static bool uses_second_trunk(const ActorCritic *network) {
    return network->trunk_count > 1 && !partials_core(network);
}

void actor_critic_forward(const ActorCriticPass *pass, Queue *queue) {
    front_forward(pass, POLICY_TOWER, queue);
    core_forward(pass, POLICY_TOWER, !pass->shape.backward, queue);
    mlp_forward(&pass->towers[POLICY_TOWER], &pass->data, queue);
    if (uses_second_trunk(pass->network)) front_forward(pass, VALUE_TOWER, queue);
    value_forward(pass, !pass->shape.backward, queue);
    if (pass->network->log_std_count) variances_forward(pass, queue);
}

void actor_critic_value(const ActorCriticPass *pass, Queue *queue) {
    bool partials = partials_core(pass->network);
    front_forward(pass, partials ? POLICY_TOWER : VALUE_TOWER, queue);
    if (partials) core_forward(pass, POLICY_TOWER, false, queue);
    value_forward(pass, false, queue);
}

static void join_grads(const ActorCriticPass *pass, Queue *queue) {
    add_items_launch(queue, grid_items(pass->joined_count, 1),
                     &(Elementwise){pass->joined_grads, .x = pass->value_grads});
}

void actor_critic_backward(const ActorCriticPass *pass, Queue *queue) {
    const ActorCritic *network = pass->network;
    for (int tower = 0; tower < TOWERS; tower++)
        mlp_backward(&pass->towers[tower], &pass->data, queue);
    if (network->log_std_count) variances_backward(pass, queue);
    if (network->linear_critic.depth) mlp_backward(&pass->linear_critic, &pass->data, queue);
    if (partials_core(network)) join_grads(pass, queue);
    for (int tower = 0; tower < TOWERS; tower++) core_backward(pass, tower, queue);
    if (!partials_core(network)) join_grads(pass, queue);

    if (network->encoder.depth)
        mlp_backward_from(&pass->encoder, pass->encoder_grads, &pass->data, queue);
    if (network->trunk_count) trunk_backward(&pass->trunks[POLICY_TOWER], pass->images, queue);
    if (uses_second_trunk(network)) trunk_backward(&pass->trunks[VALUE_TOWER], pass->images, queue);
}
