#include "kernels/nn/actor_critic.h"

#include "kernels/nn/elementwise.h"

void actor_critic_plan(ActorCriticPass *pass, const ActorCritic *network, PassShape shape,
                       const Device *device, Memory *memory) {
    *pass = (ActorCriticPass){.network = network, .pictures.depth = shape.depth};
    double rows = shape.rows, inputs = rows * network->towers[0].layers[0].inputs;
    if (network->trunk_count)
        MEMORY_ADD(memory, pass->pictures.frames, rows * shape.depth)->zeroed = true;
    else MEMORY_ADD(memory, pass->inputs, inputs)->zeroed = true;
    for (int i = 0; i < network->trunk_count; i++)
        trunk_plan(&pass->trunks[i], &network->trunks[i], shape.rows, shape.backward, device,
                   shape.bf16, memory);
    if (shape.backward) MEMORY_ADD(memory, pass->data.ones, rows);
    if (shape.backward && network->trunk_count == 1) MEMORY_ADD(memory, pass->value_slopes, inputs);
    for (int tower = 0; tower < TOWERS; tower++)
        mlp_plan(&pass->towers[tower], &network->towers[tower], shape.rows, shape.backward, memory);
    MEMORY_ADD(memory, pass->variances, rows * network->head.outputs);
    MEMORY_ADD(memory, pass->sigma2, network->spreads);
    MEMORY_ADD(memory, pass->squares, rows * network->head.sde_inputs);
}

// NULL if there is none.
static const TrunkPass *trunk_under(const ActorCriticPass *pass, int tower) {
    int32_t count = pass->network->trunk_count;
    return count ? &pass->trunks[MIN(tower, count - 1)] : NULL;
}

bool actor_critic_open(ActorCriticPass *pass, const Blas *blas, float *gradient, Queue *queue,
                       Error *error) {
    const ActorCritic *network = pass->network;
    pass->data.blas = blas;
    pass->data.parameters = network->parameters;
    pass->data.gradient = gradient;
    for (int i = 0; i < network->trunk_count; i++)
        if (!trunk_open(&pass->trunks[i], blas, network->parameters, gradient, queue, error))
            return false;
    for (int tower = 0; tower < TOWERS; tower++) {
        const TrunkPass *trunk = trunk_under(pass, tower);
        pass->towers[tower].inputs = trunk ? trunk->features : pass->inputs;
        pass->towers[tower].input_slopes = trunk ? trunk->slopes : NULL;
    }
    if (pass->value_slopes) pass->towers[VALUE_TOWER].input_slopes = pass->value_slopes;
    if (gradient)
        fill_launch(queue, grid_items(pass->towers[0].rows, 1),
                    &(Elementwise){pass->data.ones, .constant = 1.0f});
    if (!queue->device->is_gpu) return true;
    // cuBLAS may load and allocate on its first product of a shape, which a recording would forbid.
    actor_critic_load(pass, queue);
    actor_critic_forward(pass, queue);
    if (gradient) actor_critic_backward(pass, queue);
    return true;
}

void actor_critic_close(ActorCriticPass *pass) {
    for (int i = 0; i < TOWERS; i++) trunk_close(&pass->trunks[i]);
}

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

void actor_critic_load(const ActorCriticPass *pass, Queue *queue) {
    for (int i = 0; i < pass->network->trunk_count; i++) trunk_load(&pass->trunks[i], queue);
}

void actor_critic_forward(const ActorCriticPass *pass, Queue *queue) {
    for (int i = 0; i < pass->network->trunk_count; i++)
        trunk_forward(&pass->trunks[i], pass->pictures, queue);
    for (int tower = 0; tower < TOWERS; tower++)
        mlp_forward(&pass->towers[tower], &pass->data, queue);
    if (pass->network->spreads) variances_forward(pass, queue);
}

void actor_critic_value(const ActorCriticPass *pass, Queue *queue) {
    const TrunkPass *trunk = trunk_under(pass, VALUE_TOWER);
    if (trunk) trunk_forward(trunk, pass->pictures, queue);
    mlp_forward(&pass->towers[VALUE_TOWER], &pass->data, queue);
}

void actor_critic_backward(const ActorCriticPass *pass, Queue *queue) {
    const TrunkPass *first = &pass->trunks[0];
    for (int tower = 0; tower < TOWERS; tower++)
        mlp_backward(&pass->towers[tower], &pass->data, queue);
    if (pass->network->spreads) variances_backward(pass, queue);
    if (pass->value_slopes)
        add_items_launch(queue, grid_items((int64_t)first->rows * first->trunk->features, 1),
                         &(Elementwise){first->slopes, .x = pass->value_slopes});
    for (int i = 0; i < pass->network->trunk_count; i++)
        trunk_backward(&pass->trunks[i], pass->pictures, queue);
}
