#include "kernels/nn/actor_critic.h"

#include "kernels/nn/elementwise.h"

void actor_critic_plan(ActorCriticPass *pass, const ActorCritic *network, int32_t rows,
                       bool backward, Memory *memory) {
    *pass = (ActorCriticPass){.network = network};
    MEMORY_ADD(memory, pass->data.inputs, (double)rows * network->towers[0].layers[0].inputs);
    if (backward) MEMORY_ADD(memory, pass->data.ones, rows);
    for (int tower = 0; tower < TOWERS; tower++)
        mlp_plan(&pass->towers[tower], &network->towers[tower], rows, backward, memory);
    MEMORY_ADD(memory, pass->variances, (double)rows * network->head.outputs);
    MEMORY_ADD(memory, pass->sigma2, network->spreads);
    MEMORY_ADD(memory, pass->squares, (double)rows * network->head.sde_inputs);
}

void actor_critic_start(ActorCriticPass *pass, const Blas *blas, float *gradient, Queue *queue) {
    pass->data.blas = blas;
    pass->data.parameters = pass->network->parameters;
    pass->data.gradient = gradient;
    if (gradient)
        fill_launch(queue, grid_items(pass->towers[0].rows, 1),
                    &(Elementwise){pass->data.ones, .constant = 1.0f});
    if (!queue->device->is_gpu) return;
    // cuBLAS may load and allocate on its first product of a shape, which a recording would forbid.
    queue_zero(queue, pass->data.inputs,
               sizeof(float) * (size_t)pass->towers[0].rows *
                   (size_t)pass->network->towers[0].layers[0].inputs);
    actor_critic_forward(pass, queue);
    if (gradient) actor_critic_backward(pass, queue);
}

float *actor_critic_hidden(const ActorCriticPass *pass) {
    const MlpPass *policy = &pass->towers[POLICY_TOWER];
    return policy->mlp->depth > 1 ? policy->results[policy->mlp->depth - 2] : pass->data.inputs;
}

// sigma^2, or under gSDE hidden^2 sigma^2 + 1e-6.
static void variances_forward(const ActorCriticPass *pass, Queue *queue) {
    const ActorCritic *network = pass->network;
    int32_t rows = pass->towers[0].rows, hidden = network->head.sde_inputs;
    Grid cells = grid_items((int64_t)rows * network->head.outputs, 1);
    variance_forward_launch(
        queue, grid_items(network->spreads, 1),
        &(Elementwise){pass->sigma2, .x = network->parameters + network->log_std});
    if (hidden == 0) {
        repeat_row_launch(
            queue, cells,
            &(Elementwise){pass->variances, pass->sigma2, .columns = network->head.outputs});
        return;
    }
    square_launch(queue, grid_items((int64_t)rows * hidden, 1),
                  &(Elementwise){pass->squares, .x = actor_critic_hidden(pass)});
    blas_multiply(pass->data.blas, queue,
                  &(Product){pass->variances, pass->squares, pass->sigma2, rows,
                             network->head.outputs, .k = hidden});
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
        blas_multiply(pass->data.blas, queue,
                      &(Product){gradient, pass->squares, pass->variances, hidden,
                                 network->head.outputs, rows, .a_transposed = true});
    variance_backward_launch(queue, grid_items(network->spreads, 1),
                             &(Elementwise){gradient, .x = pass->sigma2});
}

void actor_critic_forward(const ActorCriticPass *pass, Queue *queue) {
    for (int tower = 0; tower < TOWERS; tower++)
        mlp_forward(&pass->towers[tower], &pass->data, queue);
    if (pass->network->spreads) variances_forward(pass, queue);
}

void actor_critic_backward(const ActorCriticPass *pass, Queue *queue) {
    for (int tower = 0; tower < TOWERS; tower++)
        mlp_backward(&pass->towers[tower], &pass->data, queue);
    if (pass->network->spreads) variances_backward(pass, queue);
}
