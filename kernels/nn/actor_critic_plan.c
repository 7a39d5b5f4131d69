// A pass's buffers, and how its parts are joined.
#include "kernels/nn/actor_critic.h"
#include "kernels/nn/ops/elementwise.h"

// What one part gives the next, and where it takes the gradient of that, if it takes any.
typedef struct {
    const float *values;
    float *grads;
} Joint;

static int32_t front_width(const ActorCritic *network) {
    return network->core_depth ? network->cores[0][0].input.inputs
                               : network->towers[0].layers[0].inputs;
}

// The width of what both towers' gradients meet in, or 0 if they do not meet.
static int32_t joined_width(const ActorCritic *network) {
    if (network->core_depth && network->critic == CRITIC_BORROWED_CORE) return 0;
    if (network->core_depth && network->critic == CRITIC_SHARED_CORE)
        return network->cores[0][0].kind.size;
    return network->trunk_count == 1 || network->encoder.depth ? front_width(network) : 0;
}

static void plan_cores(ActorCriticPass *pass, Memory *memory) {
    const ActorCritic *network = pass->network;
    PassShape shape = pass->shape;
    int32_t rows = shape.steps * shape.sequences;
    pass->states_buffer =
        MEMORY_ADD(memory, pass->states, (double)shape.sequences * network->state_floats);
    pass->states_buffer->zeroed = true;
    for (int core = 0; core < core_count(network); core++)
        for (int i = 0; i < network->core_depth; i++)
            lstm_plan(&pass->cores[core][i], &network->cores[core][i], shape.steps, shape.sequences,
                      shape.backward, memory);
    if (network->critic == CRITIC_LINEAR)
        mlp_plan(&pass->linear_critic, &network->linear_critic, rows, shape.backward, memory);
    if (!shape.backward) return;
    MEMORY_ADD(memory, pass->starts, rows)->zeroed = true;
    MEMORY_ADD(memory, pass->feedback, (double)rows * network->feedbacks)->zeroed = true;
}

void actor_critic_plan(ActorCriticPass *pass, const ActorCritic *network, PassShape shape,
                       const Device *device, Memory *memory) {
    *pass = (ActorCriticPass){network, shape, .images.depth = shape.depth};
    int32_t count = shape.steps * shape.sequences;
    double rows = count;
    if (network->trunk_count)
        MEMORY_ADD(memory, pass->images.frames, rows * shape.depth)->zeroed = true;
    else
        MEMORY_ADD(memory, pass->inputs,
                   rows * (network->encoder.depth ? network->encoder.layers[0].inputs
                                                  : front_width(network)))
            ->zeroed = true;
    for (int i = 0; i < network->trunk_count; i++)
        trunk_plan(&pass->trunks[i], &network->trunks[i], count, shape.backward, device, shape.bf16,
                   memory);
    if (network->encoder.depth)
        mlp_plan(&pass->encoder, &network->encoder, count, shape.backward, memory);
    if (network->core_depth) plan_cores(pass, memory);
    for (int tower = 0; tower < TOWERS; tower++)
        mlp_plan(&pass->towers[tower], &network->towers[tower], count, shape.backward, memory);
    MEMORY_ADD(memory, pass->variances, rows * network->head.outputs);
    MEMORY_ADD(memory, pass->sigma2, network->log_std_count);
    MEMORY_ADD(memory, pass->squares, rows * network->head.sde_inputs);
    if (!shape.backward) return;
    MEMORY_ADD(memory, pass->data.ones, rows);
    if (network->encoder.depth)
        MEMORY_ADD(memory, pass->encoder_grads, rows * front_width(network));
    if (joined_width(network)) MEMORY_ADD(memory, pass->value_grads, rows * joined_width(network));
    pass->joined_count = (int64_t)count * joined_width(network);
}

static Joint join_front(ActorCriticPass *pass, int tower) {
    const ActorCritic *network = pass->network;
    const TrunkPass *trunk = &pass->trunks[network->trunk_count > 1 ? tower : 0];
    if (network->trunk_count) return (Joint){trunk->features, trunk->grads};
    pass->encoder.inputs = pass->inputs;
    return (Joint){network->encoder.depth ? mlp_outputs(&pass->encoder) : pass->inputs,
                   pass->encoder_grads};
}

static Joint join_core(ActorCriticPass *pass, int core, Joint below) {
    const ActorCritic *network = pass->network;
    for (int i = 0; i < network->core_depth; i++) {
        LstmPass *layer = &pass->cores[core][i];
        layer->inputs = below.values;
        layer->input_grads = below.grads;
        layer->states =
            pass->states + (int64_t)(core * network->core_depth + i) * 2 * layer->lstm->kind.size;
        layer->state_stride = network->state_floats;
        layer->starts = pass->starts;
        layer->feedback = pass->shape.backward
                              ? pass->feedback
                              : pass->states + network->state_floats - network->feedbacks;
        layer->feedback_stride = pass->shape.backward ? network->feedbacks : network->state_floats;
        below = (Joint){layer->outputs, layer->output_grads};
    }
    return below;
}

static Joint join_mlp(MlpPass *mlp, Joint below) {
    mlp->inputs = below.values;
    mlp->input_grads = below.grads;
    return (Joint){mlp_outputs(mlp), mlp_outputs(mlp)};
}

static void join(ActorCriticPass *pass) {
    const ActorCritic *network = pass->network;
    Joint policy = join_core(pass, POLICY_TOWER, join_front(pass, POLICY_TOWER));
    join_mlp(&pass->towers[POLICY_TOWER], policy);

    CriticKind critic = network->core_depth ? network->critic : CRITIC_OWN_CORE;
    bool partials = critic == CRITIC_SHARED_CORE || critic == CRITIC_BORROWED_CORE;
    Joint value = partials ? policy : join_front(pass, VALUE_TOWER);
    pass->joined_grads = value.grads;
    if (partials || pass->value_grads) value.grads = pass->value_grads;
    if (critic == CRITIC_OWN_CORE) value = join_core(pass, VALUE_TOWER, value);
    if (critic == CRITIC_LINEAR) value = join_mlp(&pass->linear_critic, value);
    join_mlp(&pass->towers[VALUE_TOWER], value);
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
    join(pass);
    if (gradient)
        fill_launch(queue, grid_items(pass->towers[0].rows, 1),
                    &(Elementwise){pass->data.ones, .constant = 1.0f});
    if (!queue->device->is_gpu) return true;
    // cuBLAS may load and allocate on its first product of a shape, which a recording would forbid.
    actor_critic_load(pass, queue);
    actor_critic_forward(pass, queue);
    if (gradient) actor_critic_backward(pass, queue);
    actor_critic_forget(pass, queue);
    return true;
}

void actor_critic_close(ActorCriticPass *pass) {
    for (int i = 0; i < TOWERS; i++) trunk_close(&pass->trunks[i]);
}
