#include "kernels/nn/cpu/depth_first.h"

#include <stdio.h>
#include <string.h>

#include "kernels/nn/cpu/first_layer.h"
#include "kernels/nn/cpu/gemm.h"
#include "kernels/nn/cpu/maps.h"
#include "kernels/nn/old/trunk.h"

enum { MAX_SLICES = 32, MAX_GROUP = 8, MAX_PANEL = 128, SLICE_NANOSECONDS = 100000 };

typedef struct {
    const TrunkPass *pass;
    FrameStack images;
    int32_t layer; // for the kernels that take one
} Job;

// The rows that a core takes through the layers together.
typedef struct {
    const TrunkPass *pass;
    int64_t row;
    int32_t rows;
    FrameStack images;
    float *map, *temp; // the spare holds what skips a residual block
    void *scratch;     // for the first layer, or for a layer's padded gradients
} Group;

static int32_t partial_stride(const Layer *layer) {
    return ROUND_UP(layer->inputs, INDEXED_COLUMNS);
}

static int64_t padded_size(const TrunkLayer *layer) { return extent_size(map_padded(layer)); }

static void plan_slice_scratch(CpuTrunk *cpu, const Trunk *trunk, const Device *device) {
    int64_t map = 0, padded = 0;
    for (int32_t i = 0; i < trunk->depth - 1; i++) {
        map = MAX(map, extent_size(trunk->layers[i].convolved));
        if (i > 0) padded = MAX(padded, padded_size(&trunk->layers[i]));
    }
    for (cpu->group = MAX_GROUP;; cpu->group /= 2) {
        cpu->map_floats = cpu->group * map;
        cpu->scratch_bytes = (int64_t)sizeof(float) * 2 * cpu->map_floats +
                             MAX((int64_t)sizeof(float) * cpu->group * padded,
                                 first_layer_scratch(&trunk->layers[0]));
        if (cpu->group == 1 || cpu->scratch_bytes <= device->scratch_per_team) return;
    }
}

void cpu_trunk_plan(TrunkPass *pass, const Device *device, Memory *memory) {
    const Trunk *trunk = pass->trunk;
    CpuTrunk *cpu = &pass->cpu;
    const double rows = pass->rows;
    // A slice's gradient has to be cleared and summed, which a few rows should share.
    cpu->slice_rows = MAX(DIVIDE_UP((int64_t)pass->rows, MAX_SLICES), pass->backward ? 4 : 1);
    cpu->slices = DIVIDE_UP((int64_t)pass->rows, cpu->slice_rows);
    plan_slice_scratch(cpu, trunk, device);
    if (cpu->scratch_bytes > device->scratch_per_team)
        MEMORY_ADD(memory, cpu->slice_scratch, cpu->slices * cpu->scratch_bytes);

    int64_t transposed = 0, corners = 0;
    for (int32_t i = 0; i < trunk->depth; i++) {
        const TrunkLayer *layer = &trunk->layers[i];
        const int32_t outputs = layer->layer.outputs;
        CpuLayer *own = &cpu->layers[i];
        own->panel = MIN(MAX_PANEL, ROUND_UP(outputs, INDEXED_COLUMNS));
        own->transposed = transposed;
        transposed += (int64_t)ROUND_UP(outputs, own->panel) * layer->layer.inputs;
        if (i > 0) MEMORY_ADD(memory, own->inputs, rows * padded_size(layer))->zeroed = true;
        if (layer->pool.height) MEMORY_ADD(memory, own->argmax, rows * extent_size(layer->out));
        if (i == trunk->depth - 1) break;
        own->corners = corners;
        corners += cpu->group * extent_pixels(layer->convolved);
        own->partial = cpu->partial_floats;
        cpu->partial_floats += outputs * (partial_stride(&layer->layer) + 1);
    }
    MEMORY_ADD(memory, cpu->transposed, transposed)->zeroed = true;
    MEMORY_ADD(memory, cpu->corners, corners);
    if (!pass->backward) return;
    MEMORY_ADD(memory, cpu->partials, cpu->slices * cpu->partial_floats);
    MEMORY_ADD(memory, cpu->dense_grads, rows * trunk->layers[trunk->depth - 1].layer.inputs);
}

void cpu_trunk_open(TrunkPass *pass) {
    snprintf(pass->method, sizeof pass->method, "direct convolutions in fp32");
    for (int32_t i = 1; i < pass->trunk->depth - 1; i++) {
        const TrunkLayer *layer = &pass->trunk->layers[i];
        const Extent padded = map_padded(layer);
        int32_t *corner = pass->cpu.corners + pass->cpu.layers[i].corners;
        for (int32_t row = 0; row < pass->cpu.group; row++)
            for (int32_t y = 0; y < layer->convolved.height; y++)
                for (int32_t x = 0; x < layer->convolved.width; x++)
                    *corner++ = (row * extent_pixels(padded) +
                                 (y * padded.width + x) * layer->window.stride) *
                                padded.channels;
    }
}

// For each input of a layer.
static void trunk_transpose(const void *args, int64_t begin, int64_t end, void *thread_scratch) {
    (void)thread_scratch;
    const Job *job = args;
    const Layer layer = job->pass->trunk->layers[job->layer].layer;
    const CpuLayer *own = &job->pass->cpu.layers[job->layer];
    const int64_t panel = own->panel;
    for (int64_t first = 0; first < layer.outputs; first += 8) {
        const float *from = job->pass->parameters + layer.weights + first * layer.inputs;
        float *to = job->pass->cpu.transposed + own->transposed +
                    first / panel * panel * layer.inputs + first % panel;
        const int64_t count = MIN(8, layer.outputs - first);
        for (int64_t i = begin; i < end; i++)
            for (int64_t j = 0; j < count; j++) to[i * panel + j] = from[j * layer.inputs + i];
    }
}
CPU_KERNEL(trunk_transpose, Job)

void cpu_trunk_load(const TrunkPass *pass, Queue *queue) {
    for (int32_t i = 0; i < pass->trunk->depth; i++) {
        const Layer *layer = &pass->trunk->layers[i].layer;
        queue_launch(queue, &trunk_transpose_kernel, grid_items(layer->inputs, layer->outputs / 4),
                     &(Job){pass, .layer = i});
    }
}

static void swap_maps(Group *g) {
    float *map = g->map;
    g->map = g->temp;
    g->temp = map;
}

static bool is_in_block(const Trunk *trunk, int32_t layer) {
    return trunk->layers[layer].residual || trunk_opens_block(trunk, layer);
}

static float *group_inputs(const Group *g, int32_t index) {
    return g->pass->cpu.layers[index].inputs + g->row * padded_size(&g->pass->trunk->layers[index]);
}

static uint8_t *row_argmax(const Group *g, int32_t index, int32_t row) {
    return g->pass->cpu.layers[index].argmax +
           (g->row + row) * extent_size(g->pass->trunk->layers[index].out);
}

// Each row of a window is one run of floats, and so one product.
static void convolve(const Group *g, int32_t index) {
    const TrunkLayer *layer = &g->pass->trunk->layers[index];
    const CpuTrunk *cpu = &g->pass->cpu;
    const int32_t outputs = layer->layer.outputs, span = layer->window.width * layer->in.channels;
    const int32_t pixels = g->rows * extent_pixels(layer->convolved);
    const int64_t line = map_padded(layer).width * layer->in.channels;
    rows_put(g->map, g->pass->parameters + layer->layer.biases, pixels, outputs, layer->residual);
    for (int32_t y = 0; y < layer->window.height; y++)
        indexed_gemm(&(IndexedGemm){
            g->map, group_inputs(g, index) + y * line,
            cpu->transposed + cpu->layers[index].transposed + y * span * outputs,
            .c_rows.stride = outputs, .a_rows.table = cpu->corners + cpu->layers[index].corners,
            .b_rows.stride = outputs, .a_step = 1, pixels, outputs, span});
}

// Adds to the weights' gradient, and leaves the padded input's in the room.
static void convolve_backward(const Group *g, int32_t index, float *gradient) {
    const TrunkLayer *layer = &g->pass->trunk->layers[index];
    const int32_t *corners = g->pass->cpu.corners + g->pass->cpu.layers[index].corners;
    const int32_t outputs = layer->layer.outputs, span = layer->window.width * layer->in.channels;
    const int32_t pixels = g->rows * extent_pixels(layer->convolved);
    const int64_t line = map_padded(layer).width * layer->in.channels;
    for (int32_t y = 0; y < layer->window.height; y++)
        indexed_gemm(&(IndexedGemm){gradient + y * span, g->map, group_inputs(g, index) + y * line,
                                    .c_rows.stride = layer->layer.inputs, .a_rows.stride = 1,
                                    .b_rows.table = corners, .a_step = outputs, outputs, span,
                                    pixels});
    memset(g->scratch, 0, sizeof(float) * g->rows * padded_size(layer));
    for (int32_t y = 0; y < layer->window.height; y++)
        indexed_gemm(&(IndexedGemm){(float *)g->scratch + y * line, g->map,
                                    g->pass->parameters + layer->layer.weights + y * span,
                                    .c_rows.table = corners, .a_rows.stride = outputs,
                                    .b_rows.stride = layer->layer.inputs, .a_step = 1, pixels, span,
                                    outputs});
}

static void group_forward(Group g) {
    const TrunkPass *pass = g.pass;
    const TrunkLayer *layers = pass->trunk->layers;
    first_layer_forward(&(FirstLayer){layers, g.images, g.rows, g.map, g.scratch},
                        pass->cpu.transposed, pass->parameters + layers->layer.biases);
    for (int32_t i = 0; i < pass->trunk->depth - 1; i++) {
        const TrunkLayer *layer = &layers[i], *next = layer + 1;
        if (is_in_block(pass->trunk, i)) swap_maps(&g);
        if (i > 0) convolve(&g, i);
        if (layer->pool.height) swap_maps(&g);
        for (int32_t row = 0; row < g.rows; row++) {
            float *out = g.map + row * extent_size(layer->out);
            if (layer->pool.height)
                map_pool(layer, out, row_argmax(&g, i, row),
                         g.temp + row * extent_size(layer->convolved));
            map_pad(next, group_inputs(&g, i + 1) + row * padded_size(next), out);
        }
    }
}

static void group_backward(Group g, float *partial) {
    const TrunkPass *pass = g.pass;
    const TrunkLayer *layers = pass->trunk->layers;
    const int32_t last = pass->trunk->depth - 1;
    const float *padded_grads = pass->cpu.dense_grads + g.row * layers[last].layer.inputs;
    for (int32_t i = last - 1; i >= 0; i--, padded_grads = g.scratch) {
        const TrunkLayer *layer = &layers[i], *next = layer + 1;
        if (is_in_block(pass->trunk, i + 1)) swap_maps(&g);
        for (int32_t row = 0; row < g.rows; row++) {
            float *out = g.map + row * extent_size(layer->out);
            map_unpad(next, out, padded_grads + row * padded_size(next),
                      group_inputs(&g, i + 1) + row * padded_size(next),
                      trunk_opens_block(pass->trunk, i + 1));
            if (layer->pool.height)
                map_unpool(layer, g.temp + row * extent_size(layer->convolved), out,
                           row_argmax(&g, i, row));
        }
        if (layer->pool.height) swap_maps(&g);

        float *gradient = partial + pass->cpu.layers[i].partial;
        rows_sum(gradient + layer->layer.outputs * partial_stride(&layer->layer), g.map,
                 g.rows * extent_pixels(layer->convolved), layer->layer.outputs);
        if (i > 0) convolve_backward(&g, i, gradient);
        else
            first_layer_backward(&(FirstLayer){layer, g.images, g.rows, g.map, g.scratch},
                                 gradient);
    }
}

static void run_slice(const Job *job, int64_t slice, void *thread_scratch, float *partial) {
    const CpuTrunk *cpu = &job->pass->cpu;
    float *scratch = cpu->slice_scratch ? (void *)(cpu->slice_scratch + slice * cpu->scratch_bytes)
                                        : thread_scratch;
    int64_t end = MIN((slice + 1) * cpu->slice_rows, job->pass->rows);
    for (int64_t row = slice * cpu->slice_rows; row < end; row += cpu->group) {
        Group group = {job->pass,
                       row,
                       (int32_t)MIN(cpu->group, end - row),
                       {job->images.frames + row * job->images.depth, job->images.depth},
                       scratch,
                       scratch + cpu->map_floats,
                       scratch + 2 * cpu->map_floats};
        if (partial) group_backward(group, partial);
        else group_forward(group);
    }
}

static void trunk_slices_forward(const void *args, int64_t begin, int64_t end,
                                 void *thread_scratch) {
    for (int64_t slice = begin; slice < end; slice++) run_slice(args, slice, thread_scratch, NULL);
}
CPU_KERNEL(trunk_slices_forward, Job)

static void trunk_slices_backward(const void *args, int64_t begin, int64_t end,
                                  void *thread_scratch) {
    const CpuTrunk *cpu = &((const Job *)args)->pass->cpu;
    for (int64_t slice = begin; slice < end; slice++) {
        float *partial = cpu->partials + slice * cpu->partial_floats;
        memset(partial, 0, sizeof(float) * cpu->partial_floats);
        run_slice(args, slice, thread_scratch, partial);
    }
}
CPU_KERNEL(trunk_slices_backward, Job)

static void sum_partials(const CpuTrunk *cpu, float *restrict sums, int64_t offset, int64_t count) {
    memset(sums, 0, sizeof(float) * count);
    for (int64_t slice = 0; slice < cpu->slices; slice++)
        for (int64_t i = 0; i < count; i++)
            sums[i] += cpu->partials[slice * cpu->partial_floats + offset + i];
}

// For each output of a convolution.
static void trunk_sum_slices(const void *args, int64_t begin, int64_t end, void *thread_scratch) {
    (void)thread_scratch;
    const Job *job = args;
    const CpuTrunk *cpu = &job->pass->cpu;
    const Layer *layer = &job->pass->trunk->layers[job->layer].layer;
    const int64_t partial = cpu->layers[job->layer].partial, stride = partial_stride(layer);
    for (int64_t i = begin; i < end; i++)
        sum_partials(cpu, job->pass->gradient + layer->weights + i * layer->inputs,
                     partial + i * stride, layer->inputs);
    sum_partials(cpu, job->pass->gradient + layer->biases + begin,
                 partial + layer->outputs * stride + begin, end - begin);
}
CPU_KERNEL(trunk_sum_slices, Job)

void cpu_trunk_forward(const TrunkPass *pass, FrameStack images, Queue *queue) {
    queue_launch(queue, &trunk_slices_forward_kernel,
                 grid_items(pass->cpu.slices, SLICE_NANOSECONDS), &(Job){pass, images, 0});
    cpu_dense_forward(pass, queue);
}

void cpu_trunk_backward(const TrunkPass *pass, FrameStack images, Queue *queue) {
    cpu_dense_backward(pass, queue);
    queue_launch(queue, &trunk_slices_backward_kernel,
                 grid_items(pass->cpu.slices, SLICE_NANOSECONDS), &(Job){pass, images, 0});
    for (int32_t i = 0; i < pass->trunk->depth - 1; i++) {
        const Layer *layer = &pass->trunk->layers[i].layer;
        queue_launch(queue, &trunk_sum_slices_kernel,
                     grid_items(layer->outputs, layer->inputs * pass->cpu.slices / 4),
                     &(Job){pass, .layer = i});
    }
}
