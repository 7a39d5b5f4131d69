// A pass's buffers, and the choice of how each convolution runs.
#include <stdio.h>
#include <string.h>

#include "kernels/nn/cpu/winograd.h"
#include "kernels/nn/old/boardnet.h"
#include "kernels/nn/old/gpu_trunk.h"

// Three maps take turns: for the units' outputs in judging, and for their gradients in learning,
// where each unit has two more of its own.
enum { TURNS = 3 };

static Convolution shape_of(const BoardPass *pass, const Unit *unit) {
    return (Convolution){.rows = pass->rows,
                         .in = unit->in,
                         .out = unit->out,
                         .window = unit->window,
                         .bf16 = pass->bf16};
}

static int64_t widest_map(const BoardNet *net) {
    int64_t widest = 0;
    for (int32_t i = 0; i < net->depth; i++) widest = MAX(widest, extent_size(net->units[i].out));
    return widest;
}

static void add_numbers(const BoardPass *pass, void **slot, double count, Memory *memory) {
    memory_add(memory, slot, count * (double)number_bytes(pass->bf16))->zeroed = true;
}

// Gives each unit its place, once there is a buffer, and returns the floats of all.
static int64_t place_transformed(BoardPass *pass) {
    int64_t size = 0;
    for (int32_t i = 1; i < pass->net->depth; i++) {
        const Convolution c = shape_of(pass, &pass->net->units[i]);
        for (int d = 0; d <= pass->learns && winograd_weights(&c);
             d++, size += winograd_weights(&c))
            if (pass->transformed) pass->units[i].transformed[d] = pass->transformed + size;
    }
    return size;
}

static void plan_gpu_conv(BoardPass *pass, Memory *memory) {
    int64_t row_bytes = 0;
    for (int32_t i = 0; i < pass->net->depth; i++) {
        const Convolution c = shape_of(pass, &pass->net->units[i]);
        row_bytes = MAX(row_bytes, im2col_row_bytes(&c));
    }
    gpu_conv_plan(&pass->gpu_conv, row_bytes, pass->rows, TRUNK_LIMITS.workspace_bytes, pass->bf16,
                  memory);
}

void boardpass_plan(BoardPass *pass, const Device *device, Memory *memory) {
    const BoardNet *net = pass->net;
    const Unit *last = boardnet_last(net);
    const double rows = pass->rows;
    int64_t maps = TURNS * widest_map(net), channels = 0, parts = 0, weights = 0;
    for (const Unit *unit = net->units; pass->learns && unit <= last; unit++) {
        const int64_t pixels = (int64_t)pass->rows * extent_pixels(unit->out);
        maps += 2 * extent_size(unit->out);
        channels += unit->out.channels;
        parts = MAX(parts, 2 * DIVIDE_UP(pixels, NORM_BAND) * unit->out.channels);
        weights = MAX(weights, unit->biases - unit->weights);
    }
    pass->on_gpu = device->is_gpu;
    add_numbers(pass, &pass->inputs, rows * (double)extent_size(net->units->in), memory);
    add_numbers(pass, &pass->maps, rows * (double)maps, memory);
    add_numbers(pass, &pass->copy, (double)net->trained, memory);
    MEMORY_ADD(memory, pass->last_biases, last->out.channels)->zeroed = true;
    MEMORY_ADD(memory, pass->outputs, rows * last->out.channels)->zeroed = true;
    if (pass->on_gpu) plan_gpu_conv(pass, memory);
    else MEMORY_ADD(memory, pass->transformed, place_transformed(pass));
    if (!pass->learns) return;
    MEMORY_ADD(memory, pass->grads, rows * last->out.channels)->zeroed = true;
    MEMORY_ADD(memory, pass->parts, parts);
    MEMORY_ADD(memory, pass->factors, NORM_FACTORS * channels);
    if (!pass->bf16) return;
    add_numbers(pass, &pass->bf16_grads, rows * last->out.channels, memory);
    add_numbers(pass, &pass->bf16_gradient, (double)weights, memory);
}

static void *map_at(const BoardPass *pass, int64_t numbers_in_a_row) {
    return numbers_at(pass->maps, numbers_in_a_row * pass->rows, pass->bf16);
}

static void *map_in_turn(const BoardPass *pass, int32_t index) {
    return map_at(pass, index % TURNS * widest_map(pass->net));
}

static void *input_of(const BoardPass *pass, int32_t index) {
    return index == 0     ? pass->inputs
           : pass->learns ? pass->units[index - 1].norm.out
                          : map_in_turn(pass, index - 1);
}

static void connect_norms(BoardPass *pass) {
    int64_t maps = TURNS * widest_map(pass->net);
    float *factors = pass->factors;
    for (int32_t i = 0; i < pass->net->depth - 1; i++) {
        const Unit *unit = &pass->net->units[i];
        const int64_t size = extent_size(unit->out);
        pass->units[i].norm = (BatchNorm){map_at(pass, maps),
                                          map_at(pass, maps + size),
                                          map_in_turn(pass, i),
                                          unit->residual ? input_of(pass, i - 1) : NULL,
                                          (int64_t)pass->rows * extent_pixels(unit->out),
                                          unit->out.channels / 8,
                                          pass->bf16,
                                          pass->parts,
                                          factors,
                                          unit_vectors(unit, pass->parameters),
                                          unit_vectors(unit, pass->gradient),
                                          unit->dense ? pass->dropout : 0.0f,
                                          pass->seed,
                                          ((int64_t)i << 48) + pass->first_row * size / 8,
                                          pass->updates};
        maps += 2 * size;
        factors += NORM_FACTORS * unit->out.channels;
    }
}

static void connect_steps(BoardPass *pass, int32_t index) {
    const Unit *unit = &pass->net->units[index];
    UnitPass *own = &pass->units[index];
    const bool is_last = unit == boardnet_last(pass->net);
    Convolution c = shape_of(pass, unit);
    const int64_t most = TRUNK_LIMITS.tensor_elements / MAX(extent_size(c.in), extent_size(c.out));
    c.x = input_of(pass, index);
    c.y = !is_last ? own->norm.sums : pass->bf16 ? pass->bf16_grads : pass->grads;
    c.w = numbers_at(pass->copy, unit->weights, pass->bf16);
    for (c.direction = CONV_FORWARD; c.direction <= CONV_WGRAD; c.direction++)
        own->steps[c.direction] = (ConvolutionStep){c, .pieces = DIVIDE_UP(pass->rows, most)};

    Convolution *forward = &own->steps[CONV_FORWARD].convolution;
    if (is_last) {
        forward->y = pass->outputs;
        forward->biases = pass->last_biases;
    } else if (!pass->learns) {
        forward->y = map_in_turn(pass, index);
        forward->biases = numbers_at(pass->copy, unit->biases, pass->bf16);
        forward->skip = unit->residual ? input_of(pass, index - 1) : NULL;
        forward->relu = true;
    }
    if (!pass->learns) return;
    Convolution *dgrad = &own->steps[CONV_DGRAD].convolution;
    dgrad->x = map_in_turn(pass, index + TURNS - 1);
    if (!pass->on_gpu) dgrad->w = pass->parameters + unit->weights;
    ConvolutionStep *wgrad = &own->steps[CONV_WGRAD];
    wgrad->rest = pass->gradient + unit->weights;
    wgrad->convolution.w = pass->bf16 ? pass->bf16_gradient : wgrad->rest;
}

// The first step that cuDNN cannot tell from this one.
static const ConvolutionStep *first_alike(const BoardPass *pass, int32_t index, ConvDirection d) {
    const Convolution *c = &pass->units[index].steps[d].convolution;
    for (const UnitPass *unit = pass->units;; unit++) {
        const Convolution *other = &unit->steps[d].convolution;
        if (!memcmp(&other->in, &c->in, sizeof c->in) &&
            !memcmp(&other->out, &c->out, sizeof c->out) &&
            !memcmp(&other->window, &c->window, sizeof c->window) && !other->skip == !c->skip)
            return &unit->steps[d];
    }
}

// Dense layers go to cuBLAS, as does a gradient of weights that cuDNN would take in pieces.
static void prepare_cudnn(BoardPass *pass, GpuConvTally *tally, Queue *queue) {
    for (int32_t i = 0; !pass->net->units[i].dense; i++)
        for (ConvDirection d = CONV_FORWARD; d <= (pass->learns ? CONV_WGRAD : 0); d++) {
            ConvolutionStep *step = &pass->units[i].steps[d];
            if ((d == CONV_DGRAD && i == 0) || (d == CONV_WGRAD && step->pieces > 1)) continue;
            const ConvolutionStep *alike = first_alike(pass, i, d);
            if (alike->plan) step->plan = alike->plan, step->fused = alike->fused;
            else gpu_conv_try(&pass->gpu_conv, step, pass->net->units[i].name, tally, queue);
        }
    // The trials have filled the padding.
    queue_zero(queue, pass->inputs, 2 * (size_t)pass->rows * extent_size(pass->net->units->in));
}

void boardpass_connect(BoardPass *pass) {
    if (pass->learns) connect_norms(pass);
    place_transformed(pass);
    for (int32_t i = 0; i < pass->net->depth; i++) connect_steps(pass, i);
}

void boardpass_open(BoardPass *pass, const Blas *blas, Queue *queue) {
    pass->gpu_conv.blas = blas;
    boardpass_connect(pass);
    snprintf(pass->method, sizeof pass->method, "%s in fp32",
             pass->transformed ? "Winograd's method" : "direct convolutions");
    if (!pass->on_gpu) return;

    char name[32] = "";
    GpuConvTally tally = {0};
    if (pass->bf16) pass->gpu_conv.cudnn = cudnn_open(queue, name, &tally.why);
    else error_set(&tally.why, ERROR_INPUT, "bf16 is off");
    if (pass->gpu_conv.cudnn) prepare_cudnn(pass, &tally, queue);
    gpu_conv_describe(&tally, name, pass->method, sizeof pass->method);
    // cuBLAS may load and allocate on its first product of a shape, which a recording would forbid.
    boardpass_forward(pass, queue);
    if (pass->learns) boardpass_backward(pass, queue);
}

void boardpass_close(BoardPass *pass) {
    for (int32_t i = pass->gpu_conv.cudnn ? pass->net->depth - 1 : -1; i >= 0; i--)
        for (ConvDirection d = CONV_FORWARD; d <= CONV_WGRAD; d++) {
            const ConvolutionStep *step = &pass->units[i].steps[d],
                                  *alike = first_alike(pass, i, d);
            if (alike == step || alike->plan != step->plan) cudnn_plan_close(step->plan);
        }
    cudnn_close(pass->gpu_conv.cudnn);
    pass->gpu_conv.cudnn = NULL;
}
