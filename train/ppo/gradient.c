#include "train/ppo/gradient.h"

void gradient_plan(Gradient *g, Trainer *trainer, const ActorCritic *network,
                   const MinibatchSampler *sampler, bool resident) {
    Memory *memory = &trainer->memory;
    *g = (Gradient){network, trainer->fused, network->size + GRADIENT_CHUNK, .update.count = 1,
                    .sampler = sampler};
    int32_t batch_size = sampler->batch_size, length = MAX(sampler->length, 1);
    // The padding between tensors is never written, and must be zero.
    MEMORY_ADD(memory, g->sum, g->stride)->zeroed = true;
    MEMORY_ADD(memory, g->squares, (double)g->stride / GRADIENT_CHUNK);
    if (!g->fused) {
        PassShape shape = {length, batch_size / length, env_frame_stack(&trainer->env_config), true,
                           trainer->bf16};
        actor_critic_plan(&g->pass, network, shape, trainer->queue.device, memory);
        MEMORY_ADD(memory, g->gather.samples, batch_size);
        MEMORY_ADD(memory, g->terms, (double)batch_size * ALL_TERMS);
    } else if (!resident) {
        g->update.count = fused_slices(trainer->queue.device, network, batch_size);
    }
    if (g->update.count > 1)
        MEMORY_ADD(memory, g->update.slices, g->update.count * g->stride)->zeroed = true;
}

static void sum_terms(const Gradient *g, Queue *queue) {
    mlp_sum_rows(&g->pass.data, g->sum + g->network->size, g->terms, g->pass.towers[0].rows,
                 ALL_TERMS, queue);
}

bool gradient_open(Gradient *g, Trainer *trainer, const Rollout *r, Minibatch *minibatch,
                   Error *error) {
    g->update.loss = (PpoLoss){r->samples, r->normalizer, r->head, minibatch};
    if (g->update.count == 1) g->update.slices = g->sum;
    if (!g->fused) {
        if (!actor_critic_open(&g->pass, &trainer->blas, g->sum, &trainer->queue, error))
            return false;
        gather_open(&g->gather, r, &g->pass);
        // As there, so that the product is not first made during a recording.
        queue_zero(&trainer->queue, g->terms,
                   sizeof(float) * ALL_TERMS * (size_t)g->pass.towers[0].rows);
        sum_terms(g, &trainer->queue);
        return true;
    }
    g->update.network = fused_network(g->network);
    g->update.stride = (int32_t)g->stride;
    g->update.terms = (int32_t)g->network->size;
    return true;
}

static void general_gradient(const Gradient *g, Queue *queue) {
    const ActorCriticPass *pass = &g->pass;
    MinibatchArgs args = {g->update.loss,    *g->sampler,
                          g->gather.samples, mlp_outputs(&pass->towers[POLICY_TOWER]),
                          pass->variances,   mlp_outputs(&pass->towers[VALUE_TOWER]),
                          g->terms};
    minibatch_pick_launch(queue, grid_items(g->sampler->batch_size, 10), &args);
    gather_pass(&g->gather, pass, queue);
    actor_critic_load(pass, queue);
    actor_critic_forward(pass, queue);
    minibatch_loss_launch(queue, grid_items(g->sampler->batch_size, 100), &args);
    actor_critic_backward(pass, queue);
    sum_terms(g, queue);
}

void gradient_compute(const Gradient *g, Queue *queue) {
    if (g->fused) fused_gradient(queue, g->network, &g->update);
    else general_gradient(g, queue);
    gradient_add_slices(queue, &(GradientSum){g->update.slices, g->update.count, g->stride, g->sum,
                                              g->squares, g->fault});
}

void gradient_all_reduce(const Gradient *g, Ranks *ranks, Queue *queue) {
    if (!ranks) return;
    ranks_sum(ranks, queue, g->sum, g->stride, "the all-reduce of the gradient");
    gradient_add_slices(queue, &(GradientSum){g->sum, 1, g->stride, g->sum, g->squares, NULL});
}
