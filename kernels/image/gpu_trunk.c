#include "kernels/image/gpu_maps.h"
#include "kernels/image/gpu_parameters.h"
#include "kernels/image/trunk.h"
#include "kernels/nn/elementwise.h"

static const Layer *dense_layer(const TrunkPass *pass) {
    return &pass->trunk->layers[pass->trunk->depth - 1].layer;
}

static const void *dense_weights(const TrunkPass *pass) {
    return numbers_at(pass->gpu.copy, gpu_copy_offset(pass, dense_layer(pass)->weights),
                      pass->gpu.narrow);
}

void gpu_trunk_load(const TrunkPass *pass, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    const Layer *first = &pass->trunk->layers[0].layer;
    parameters_copy_launch(
        queue, grid_items(gpu_copy_offset(pass, dense_layer(pass)->biases) / 8, 1),
        &(Copying){gpu->fold, gpu->copy, pass->parameters + first->weights,
                   pass->parameters + first->biases,
                   (int32_t)gpu_copy_offset(pass, first->biases) / 8, gpu->narrow});
}

static Pooling pooling_of(const TrunkPass *pass, int32_t index) {
    const TrunkLayer *layer = &pass->trunk->layers[index];
    return (Pooling){.in = pass->gpu.unpooled,
                     .out = gpu_spare(&pass->gpu, index + 1),
                     .winners = pass->gpu.layers[index].winners,
                     .in_extent = layer->convolved,
                     .out_extent = layer->out,
                     .top = layer->pool.top,
                     .left = layer->pool.left,
                     .columns = spot_count(layer->out),
                     .narrow = pass->gpu.narrow};
}

static void layer_forward(const TrunkPass *pass, int32_t index, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    const TrunkLayer *layer = &pass->trunk->layers[index];
    const bool is_skipped = trunk_opens_block(pass->trunk, index + 1);
    const Grid grid = grid_items((int64_t)pass->rows * spot_count(layer->out), 1);
    void *next = gpu->layers[index + 1].inputs;
    convolver_run(&gpu->convolver, &gpu->layers[index].steps[CONVOLVE_FORWARD], queue);
    if (layer->pool.height) {
        Pooling pooling = pooling_of(pass, index);
        if (!is_skipped) pooling.out = NULL;
        *(layer[1].rectified ? &pooling.rectified : &pooling.out) = next;
        map_pool_forward_launch(queue, grid, &pooling);
    } else if (is_skipped) {
        map_finish_launch(queue, grid,
                          &(Finishing){next, gpu_spare(gpu, index + 1),
                                       .columns = layer->out.channels / 8, .relu = true,
                                       .narrow = gpu->narrow, .narrow_sums = true});
    }
}

void gpu_trunk_forward(const TrunkPass *pass, Pictures pictures, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    const int32_t last = pass->trunk->depth - 1;
    const Layer *dense = dense_layer(pass);
    fold_pictures(&gpu->fold, pictures, pass->rows, gpu->layers[0].inputs, gpu->narrow, queue);
    for (int32_t i = 0; i < last; i++) layer_forward(pass, i, queue);
    blas_multiply_mixed(gpu->convolver.blas, queue,
                        &(MixedProduct){pass->features, gpu->layers[last].inputs,
                                        dense_weights(pass), pass->rows, dense->outputs,
                                        dense->inputs, .b_transposed = true,
                                        .narrow = gpu->narrow});
    queue_launch(queue, bias_kernel(ACTIVATION_RELU),
                 grid_items((int64_t)pass->rows * dense->outputs, 1),
                 &(Elementwise){pass->features, pass->parameters + dense->biases,
                                .columns = dense->outputs});
}

static void dense_backward(const TrunkPass *pass, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    const int32_t last = pass->trunk->depth - 1;
    const GpuLayer *own = &gpu->layers[last];
    const Layer *dense = dense_layer(pass);
    features_gate_launch(queue, grid_items((int64_t)own->teams * dense->outputs, 1),
                         &(FeatureGating){gpu->gated, pass->slopes, pass->features,
                                          gpu->bias_parts + own->bias_parts, pass->rows,
                                          dense->outputs, own->teams, gpu->narrow});
    blas_multiply_mixed(gpu->convolver.blas, queue,
                        &(MixedProduct){pass->gradient + dense->weights, gpu->gated, own->inputs,
                                        dense->outputs, dense->inputs, pass->rows,
                                        .a_transposed = true, .narrow = gpu->narrow});
    blas_multiply_mixed(gpu->convolver.blas, queue,
                        &(MixedProduct){gpu_spare(gpu, last), gpu->gated, dense_weights(pass),
                                        pass->rows, dense->inputs, dense->outputs,
                                        .narrow = gpu->narrow, .narrow_result = gpu->narrow});
}

// A pool hands each slope to one input, so the biases' sums are the same on its smaller side.
static void layer_backward(const TrunkPass *pass, int32_t index, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    const GpuLayer *own = &gpu->layers[index];
    const TrunkLayer *layer = &pass->trunk->layers[index];
    const int32_t eights = layer->out.channels / 8;
    map_gate_launch(
        queue, grid_teams(own->teams, GATE_LANES / eights * eights, GATE_SCRATCH, 1),
        &(Gating){gpu_spare(gpu, index + 1), layer[1].rectified ? own[1].inputs : NULL,
                  trunk_opens_block(pass->trunk, index + 1) ? gpu_spare(gpu, index + 3) : NULL,
                  gpu->bias_parts + own->bias_parts, (int64_t)pass->rows * spot_count(layer->out),
                  layer->out.channels, own->teams, gpu->narrow});
    if (layer->pool.height) {
        Pooling pooling = pooling_of(pass, index);
        pooling.columns = spot_count(pooling_squares(&pooling));
        map_pool_backward_launch(queue, grid_items((int64_t)pass->rows * pooling.columns, 1),
                                 &pooling);
    }
    convolver_run(&gpu->convolver, &own->steps[CONVOLVE_TO_W], queue);
    if (index > 0) convolver_run(&gpu->convolver, &own->steps[CONVOLVE_TO_X], queue);
}

static void sum_parts(const TrunkPass *pass, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    WeightSums weights = {.fold = gpu->fold};
    BiasSums biases = {0};
    int64_t eights = 0, outputs = 0;
    for (int32_t i = 0; i < pass->trunk->depth; i++) {
        const Layer *layer = &pass->trunk->layers[i].layer;
        const GpuLayer *own = &gpu->layers[i];
        biases.layers[i] =
            (BiasParts){pass->gradient + layer->biases, gpu->bias_parts + own->bias_parts,
                        own->teams, layer->outputs};
        outputs += layer->outputs;
        if (layer == dense_layer(pass)) break;
        const ConvolutionStep *step = &own->steps[CONVOLVE_TO_W];
        weights.layers[i] = (WeightParts){pass->gradient + layer->weights, step->convolution.w,
                                          step_cudnn_rows(step) < pass->rows ? step->rest : NULL,
                                          step->plan ? step->pieces : 0,
                                          (int32_t)convolution_weights(&step->convolution) / 8};
        eights += weights.layers[i].eights;
    }
    weights_sum_launch(queue, grid_items(eights, 1), &weights);
    biases_sum_launch(queue, grid_teams(outputs, BIAS_LANES, TEAM_SUM_SCRATCH, 1), &biases);
}

void gpu_trunk_backward(const TrunkPass *pass, Queue *queue) {
    dense_backward(pass, queue);
    for (int32_t i = pass->trunk->depth - 2; i >= 0; i--) layer_backward(pass, i, queue);
    sum_parts(pass, queue);
}
