#include "train/policy/optimizer.h"

#include <stdio.h>

#include "kernels/nn/ops/elementwise.h"

void optimizer_plan(Optimizer *o, OptimizerOptions options, int64_t trained, int64_t size,
                    const char *prefix, Memory *memory) {
    static const char *const names[][3] = {{"adam.means", "adam.squares", "adam.count"},
                                           {"rmsprop.squares", "rmsprop.velocities", ""}};
    *o = (Optimizer){options, .adam = {.size = trained, .epsilon = options.epsilon},
                     .rmsprop = {.size = trained,
                                 .decay = options.decay,
                                 .momentum = options.momentum,
                                 .epsilon = options.epsilon},
                     .stride = size + GRADIENT_CHUNK};
    for (int i = 0; i < COUNT_OF(o->names); i++)
        snprintf(o->names[i], sizeof o->names[i], "%s%s", prefix, names[options.kind][i]);
    // The padding between tensors is never written, and must be zero.
    MEMORY_ADD(memory, o->gradient, o->stride)->zeroed = true;
    MEMORY_ADD(memory, o->squares, (double)o->stride / GRADIENT_CHUNK);
    if (options.kind == OPTIMIZER_ADAM) {
        buffer_persist(MEMORY_ADD(memory, o->adam.means, trained), o->names[0], TENSOR_F32);
        buffer_persist(MEMORY_ADD(memory, o->adam.squares, trained), o->names[1], TENSOR_F32);
        if (options.counts_steps)
            buffer_persist(MEMORY_ADD(memory, o->adam.count, 1), o->names[2], TENSOR_I64);
        MEMORY_ADD(memory, o->adam.step, 1);
    } else {
        buffer_persist(MEMORY_ADD(memory, o->rmsprop.squares, trained), o->names[0], TENSOR_F32);
        if (options.momentum > 0)
            buffer_persist(MEMORY_ADD(memory, o->rmsprop.velocities, trained), o->names[1],
                           TENSOR_F32);
        MEMORY_ADD(memory, o->rmsprop.step, 1);
    }
}

void optimizer_open(Optimizer *o, float *parameters, Queue *queue) {
    o->adam.parameters = o->rmsprop.parameters = parameters;
    o->rmsprop.gradient = o->adam.gradient = o->gradient;
    if (o->options.kind == OPTIMIZER_RMSPROP)
        fill_launch(queue, grid_items(o->rmsprop.size, 1),
                    &(Elementwise){o->rmsprop.squares, .constant = 1.0f});
}

void optimizer_reduce(const Optimizer *o, Ranks *ranks, Queue *queue) {
    ranks_sum(ranks, queue, o->gradient, o->stride, "the all-reduce of the gradient");
    gradient_add_slices(queue,
                        &(GradientSum){o->gradient, 1, o->stride, o->gradient, o->squares, NULL});
}

void optimizer_apply(const Optimizer *o, Queue *queue) {
    const Grid grid = grid_adam(&o->adam);
    if (o->options.kind == OPTIMIZER_ADAM) adam_apply_launch(queue, grid, &o->adam);
    else rmsprop_apply_launch(queue, grid, &o->rmsprop);
}
