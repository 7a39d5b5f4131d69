#include "kernels/nn/gpu/maps.h"
#include "kernels/nn/gpu/parameters.h"
#include "kernels/nn/old/trunk.h"
#include "kernels/nn/ops/elementwise.h"

static const Layer *dense_layer(const TrunkPass *pass) {
    return &pass->trunk->layers[pass->trunk->depth - 1].layer;
}

static const void *dense_weights(const TrunkPass *pass) {
    return numbers_at(pass->gpu.copy, gpu_copy_offset(pass, dense_layer(pass)->weights),
                      pass->gpu.bf16);
}

void gpu_trunk_load(const TrunkPass *pass, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    const Layer *first = &pass->trunk->layers[0].layer;
    parameters_copy_launch(
        queue, grid_items(gpu_copy_offset(pass, dense_layer(pass)->biases) / 8, 1),
        &(ParameterCopy){gpu->s2d, gpu->copy, pass->parameters + first->weights,
                         pass->parameters + first->biases,
                         (int32_t)gpu_copy_offset(pass, first->biases) / 8, gpu->bf16});
}

static Pooling pooling_of(const TrunkPass *pass, int32_t index) {
    const TrunkLayer *layer = &pass->trunk->layers[index];
    return (Pooling){.in = pass->gpu.unpooled,
                     .out = gpu_temp(&pass->gpu, index + 1),
                     .argmax = pass->gpu.layers[index].argmax,
                     .in_extent = layer->convolved,
                     .out_extent = layer->out,
                     .top = layer->pool.top,
                     .left = layer->pool.left,
                     .columns = group_count(layer->out),
                     .bf16 = pass->gpu.bf16};
}

static void layer_forward(const TrunkPass *pass, int32_t index, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    const TrunkLayer *layer = &pass->trunk->layers[index];
    const bool is_skipped = trunk_opens_block(pass->trunk, index + 1);
    const Grid grid = grid_items((int64_t)pass->rows * group_count(layer->out), 1);
    void *next = gpu->layers[index + 1].inputs;
    gpu_conv_run(&gpu->gpu_conv, &gpu->layers[index].steps[CONV_FORWARD], queue);
    if (layer->pool.height) {
        Pooling pooling = pooling_of(pass, index);
        if (!is_skipped) pooling.out = NULL;
        *(layer[1].relu ? &pooling.relu : &pooling.out) = next;
        map_pool_forward_launch(queue, grid, &pooling);
    } else if (is_skipped) {
        map_epilogue_launch(queue, grid,
                            &(Epilogue){next, gpu_temp(gpu, index + 1),
                                        .columns = layer->out.channels / 8, .relu = true,
                                        .bf16 = gpu->bf16, .bf16_sums = true});
    }
}

void gpu_trunk_forward(const TrunkPass *pass, FrameStack images, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    const int32_t last = pass->trunk->depth - 1;
    const Layer *dense = dense_layer(pass);
    space_to_depth_run(&gpu->s2d, images, pass->rows, gpu->layers[0].inputs, gpu->bf16, queue);
    for (int32_t i = 0; i < last; i++) layer_forward(pass, i, queue);
    blas_gemm_mixed(gpu->gpu_conv.blas, queue,
                    &(MixedGemm){pass->features, gpu->layers[last].inputs, dense_weights(pass),
                                 pass->rows, dense->outputs, dense->inputs, .b_transposed = true,
                                 .bf16 = gpu->bf16});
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
    dense_relu_backward_launch(queue, grid_items((int64_t)own->teams * dense->outputs, 1),
                               &(DenseReluBackward){gpu->dense_grads, pass->grads, pass->features,
                                                    gpu->bias_parts + own->bias_parts, pass->rows,
                                                    dense->outputs, own->teams, gpu->bf16});
    blas_gemm_mixed(gpu->gpu_conv.blas, queue,
                    &(MixedGemm){pass->gradient + dense->weights, gpu->dense_grads, own->inputs,
                                 dense->outputs, dense->inputs, pass->rows, .a_transposed = true,
                                 .bf16 = gpu->bf16});
    blas_gemm_mixed(gpu->gpu_conv.blas, queue,
                    &(MixedGemm){gpu_temp(gpu, last), gpu->dense_grads, dense_weights(pass),
                                 pass->rows, dense->inputs, dense->outputs, .bf16 = gpu->bf16,
                                 .bf16_result = gpu->bf16});
}

// A pool hands each gradient to one input, so the biases' sums are the same on its smaller side.
static void layer_backward(const TrunkPass *pass, int32_t index, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    const GpuLayer *own = &gpu->layers[index];
    const TrunkLayer *layer = &pass->trunk->layers[index];
    const int32_t vectors = layer->out.channels / 8;
    map_relu_backward_launch(
        queue, grid_teams(own->teams, RELU_LANES / vectors * vectors, RELU_SCRATCH, 1),
        &(ReluBackward){gpu_temp(gpu, index + 1), layer[1].relu ? own[1].inputs : NULL,
                        trunk_opens_block(pass->trunk, index + 1) ? gpu_temp(gpu, index + 3) : NULL,
                        gpu->bias_parts + own->bias_parts,
                        (int64_t)pass->rows * group_count(layer->out), layer->out.channels,
                        own->teams, gpu->bf16});
    if (layer->pool.height) {
        Pooling pooling = pooling_of(pass, index);
        pooling.columns = group_count(pooling_squares(&pooling));
        map_pool_backward_launch(queue, grid_items((int64_t)pass->rows * pooling.columns, 1),
                                 &pooling);
    }
    gpu_conv_run(&gpu->gpu_conv, &own->steps[CONV_WGRAD], queue);
    if (index > 0) gpu_conv_run(&gpu->gpu_conv, &own->steps[CONV_DGRAD], queue);
}

static void sum_parts(const TrunkPass *pass, Queue *queue) {
    const GpuTrunk *gpu = &pass->gpu;
    WeightSums weights = {.s2d = gpu->s2d};
    BiasSums biases = {0};
    int64_t vectors = 0, outputs = 0;
    for (int32_t i = 0; i < pass->trunk->depth; i++) {
        const Layer *layer = &pass->trunk->layers[i].layer;
        const GpuLayer *own = &gpu->layers[i];
        biases.layers[i] =
            (BiasParts){pass->gradient + layer->biases, gpu->bias_parts + own->bias_parts,
                        own->teams, layer->outputs};
        outputs += layer->outputs;
        if (layer == dense_layer(pass)) break;
        const ConvolutionStep *step = &own->steps[CONV_WGRAD];
        weights.layers[i] = (WeightParts){pass->gradient + layer->weights, step->convolution.w,
                                          step_cudnn_rows(step) < pass->rows ? step->rest : NULL,
                                          step->plan ? step->pieces : 0,
                                          (int32_t)convolution_weights(&step->convolution) / 8};
        vectors += weights.layers[i].vectors;
    }
    weights_sum_launch(queue, grid_items(vectors, 1), &weights);
    biases_sum_launch(queue, grid_teams(outputs, BIAS_LANES, TEAM_SUM_SCRATCH, 1), &biases);
}

void gpu_trunk_backward(const TrunkPass *pass, Queue *queue) {
    dense_backward(pass, queue);
    for (int32_t i = pass->trunk->depth - 2; i >= 0; i--) layer_backward(pass, i, queue);
    sum_parts(pass, queue);
}
