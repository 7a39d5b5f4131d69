// A GPU trunk's buffers, and the choice of how each convolution runs.
#include "kernels/nn/gpu/maps.h"
#include "kernels/nn/old/trunk.h"

enum { FEATURE_BANDS = 256 };

static Convolution shape_of(const TrunkPass *pass, int32_t index) {
    const TrunkLayer *layer = &pass->trunk->layers[index];
    const GpuTrunk *gpu = &pass->gpu;
    return (Convolution){.rows = pass->rows,
                         .in = index == 0 ? gpu->s2d.packed : layer->in,
                         .out = layer->convolved,
                         .window = index == 0 ? gpu->s2d.window : layer->window,
                         .bf16 = gpu->bf16};
}

int64_t gpu_copy_offset(const TrunkPass *pass, int64_t parameter) {
    const Convolution first = shape_of(pass, 0);
    return convolution_weights(&first) + parameter - pass->trunk->layers[0].layer.biases;
}

static void add_numbers(Memory *memory, void **slot, double count, bool bf16) {
    memory_add(memory, slot, count * (double)number_bytes(bf16));
}

static void plan_maps(TrunkPass *pass, Memory *memory) {
    const Trunk *trunk = pass->trunk;
    GpuTrunk *gpu = &pass->gpu;
    const double rows = pass->rows;
    int64_t temps[COUNT_OF(gpu->temps)] = {0}, unpooled = 0;
    gpu->temp_count = 2;
    for (int32_t i = 0; i < trunk->depth; i++)
        if (trunk->layers[i].residual) gpu->temp_count = 3;
    for (int32_t i = 0; i < trunk->depth; i++) {
        const TrunkLayer *layer = &trunk->layers[i];
        const int64_t inputs = extent_size(shape_of(pass, i).in);
        add_numbers(memory, &gpu->layers[i].inputs, rows * inputs, gpu->bf16);
        if (i > 0 && (pass->backward || trunk_opens_block(trunk, i)))
            temps[i % gpu->temp_count] = MAX(temps[i % gpu->temp_count], inputs);
        if (!layer->pool.height) continue;
        unpooled = MAX(unpooled, extent_size(layer->convolved));
        if (pass->backward)
            MEMORY_ADD(memory, gpu->layers[i].argmax, rows * extent_size(layer->out));
    }
    for (int32_t i = 0; i < gpu->temp_count; i++)
        if (temps[i]) add_numbers(memory, &gpu->temps[i], rows * temps[i], gpu->bf16);
    if (unpooled) add_numbers(memory, &gpu->unpooled, rows * unpooled, gpu->bf16);
}

static void plan_gpu_conv(TrunkPass *pass, TrunkLimits limits, Memory *memory) {
    GpuTrunk *gpu = &pass->gpu;
    int64_t row_bytes = 0;
    for (int32_t i = 0; i < pass->trunk->depth - 1; i++) {
        const Convolution c = shape_of(pass, i);
        const int64_t most = limits.tensor_elements / MAX(extent_size(c.in), extent_size(c.out));
        gpu->layers[i].pieces = (int32_t)DIVIDE_UP(pass->rows, MAX(most, 1));
        row_bytes = MAX(row_bytes, im2col_row_bytes(&c));
    }
    gpu_conv_plan(&gpu->gpu_conv, row_bytes, pass->rows, limits.workspace_bytes, gpu->tries_cudnn,
                  memory);
}

static void plan_gradients(TrunkPass *pass, const Device *device, Memory *memory) {
    const Trunk *trunk = pass->trunk;
    GpuTrunk *gpu = &pass->gpu;
    int64_t pieces = 0, rests = 0, parts = 0;
    for (int32_t i = 0; i < trunk->depth; i++) {
        GpuLayer *own = &gpu->layers[i];
        if (i < trunk->depth - 1) {
            const Convolution c = shape_of(pass, i);
            const int64_t channel_groups = (int64_t)pass->rows * group_count(trunk->layers[i].out);
            own->teams = (int32_t)MIN(DIVIDE_UP(channel_groups, 2 * RELU_LANES),
                                      RELU_TEAMS_PER_PROCESSOR * device->processors);
            own->weight_pieces = pieces;
            own->weight_rests = rests;
            pieces += own->pieces * convolution_weights(&c);
            rests += convolution_weights(&c);
        } else {
            own->teams = MIN(pass->rows, FEATURE_BANDS);
        }
        own->bias_parts = parts;
        parts += (int64_t)own->teams * trunk->layers[i].layer.outputs;
    }
    MEMORY_ADD(memory, gpu->weight_pieces, pieces);
    MEMORY_ADD(memory, gpu->weight_rests, rests);
    MEMORY_ADD(memory, gpu->bias_parts, parts);
    add_numbers(memory, &gpu->dense_grads, (double)pass->rows * trunk->features, gpu->bf16);
}

void gpu_trunk_plan(TrunkPass *pass, const Device *device, bool bf16, TrunkLimits limits,
                    Memory *memory) {
    GpuTrunk *gpu = &pass->gpu;
    gpu->bf16 = bf16 && device->capability >= 80;
    gpu->tries_cudnn = gpu->bf16 && limits.cudnn;
    gpu->s2d = space_to_depth_of(&pass->trunk->layers[0]);
    const Layer *dense = &pass->trunk->layers[pass->trunk->depth - 1].layer;
    add_numbers(memory, &gpu->copy, (double)gpu_copy_offset(pass, dense->biases), gpu->bf16);
    plan_maps(pass, memory);
    plan_gpu_conv(pass, limits, memory);
    if (pass->backward) plan_gradients(pass, device, memory);
}

// A convolution writes the next layer's inputs itself, unless a pool or a block's skip is between.
static void connect_steps(TrunkPass *pass, int32_t index) {
    const TrunkLayer *layer = &pass->trunk->layers[index];
    GpuTrunk *gpu = &pass->gpu;
    GpuLayer *own = &gpu->layers[index];
    const bool pools = layer->pool.height, is_skipped = trunk_opens_block(pass->trunk, index + 1);
    Convolution c = shape_of(pass, index);
    c.x = own->inputs;
    c.w =
        numbers_at(gpu->copy, index == 0 ? 0 : gpu_copy_offset(pass, layer->layer.weights), c.bf16);
    c.y = pools ? gpu->unpooled : gpu_temp(gpu, index + 1);
    for (ConvDirection d = CONV_FORWARD; d <= CONV_WGRAD; d++) {
        c.direction = d;
        own->steps[d] = (ConvolutionStep){c, .pieces = own->pieces};
    }

    Convolution *forward = &own->steps[CONV_FORWARD].convolution;
    forward->biases = numbers_at(gpu->copy, gpu_copy_offset(pass, layer->layer.biases), c.bf16);
    if (layer->residual) forward->skip = gpu_temp(gpu, index - 1);
    if (!pools && !is_skipped) {
        forward->y = own[1].inputs;
        forward->relu = layer[1].relu;
    }
    if (!pass->backward) return;
    own->steps[CONV_DGRAD].convolution.x = gpu_temp(gpu, index);
    own->steps[CONV_WGRAD].convolution.w = gpu->weight_pieces + own->weight_pieces;
    own->steps[CONV_WGRAD].rest = gpu->weight_rests + own->weight_rests;
}

void gpu_trunk_connect(TrunkPass *pass) {
    for (int32_t i = 0; i < pass->trunk->depth - 1; i++) connect_steps(pass, i);
}

void gpu_trunk_open(TrunkPass *pass, const Blas *blas, Queue *queue) {
    GpuTrunk *gpu = &pass->gpu;
    gpu->gpu_conv.blas = blas;
    gpu_trunk_connect(pass);
    char name[32] = "";
    GpuConvTally tally = {0};
    if (!gpu->tries_cudnn)
        error_set(&tally.why, ERROR_INPUT, "%s is off", gpu->bf16 ? "cuDNN" : "bf16");
    else gpu->gpu_conv.cudnn = cudnn_open(queue, name, &tally.why);
    for (int32_t i = 0; gpu->gpu_conv.cudnn && i < pass->trunk->depth - 1; i++)
        for (ConvDirection d = CONV_FORWARD; d <= (pass->backward ? CONV_WGRAD : 0); d++)
            if (i > 0 || d != CONV_DGRAD)
                gpu_conv_try(&gpu->gpu_conv, &gpu->layers[i].steps[d], pass->trunk->layers[i].name,
                             &tally, queue);
    gpu_conv_describe(&tally, name, pass->method, sizeof pass->method);
}

void gpu_trunk_close(TrunkPass *pass) {
    GpuTrunk *gpu = &pass->gpu;
    for (int32_t i = 0; i < TRUNK_MAX_LAYERS; i++)
        for (ConvDirection d = CONV_FORWARD; d <= CONV_WGRAD; d++) {
            cudnn_plan_close(gpu->layers[i].steps[d].plan);
            gpu->layers[i].steps[d].plan = NULL;
        }
    cudnn_close(gpu->gpu_conv.cudnn);
    gpu->gpu_conv.cudnn = NULL;
}
