// A trunk's dense layer on a CPU. Its weights fit no core's cache, so it takes all rows together.
#include <string.h>

#include "kernels/nn/cpu/gemm.h"
#include "kernels/nn/old/trunk.h"

enum { BAND_ROWS = 128, BAND_INPUTS = 256 };

typedef struct {
    const TrunkPass *pass;
    const CpuLayer *cpu;
    Layer layer;
} Dense;

static Dense dense_of(const TrunkPass *pass) {
    int32_t last = pass->trunk->depth - 1;
    return (Dense){pass, &pass->cpu.layers[last], pass->trunk->layers[last].layer};
}

// For each band of rows and panel of outputs.
static void trunk_dense_forward(const void *args, int64_t begin, int64_t end, void *scratch) {
    const Dense d = *(const Dense *)args;
    const int32_t inputs = d.layer.inputs, outputs = d.layer.outputs, panel = d.cpu->panel;
    const float *biases = d.pass->parameters + d.layer.biases;
    float *sums = scratch;
    for (int64_t job = begin; job < end; job++) {
        int64_t row = job / DIVIDE_UP(outputs, panel) * BAND_ROWS;
        int64_t first = job % DIVIDE_UP(outputs, panel) * panel;
        int32_t rows = (int32_t)MIN(BAND_ROWS, d.pass->rows - row);
        indexed_gemm(&(IndexedGemm){sums, d.cpu->inputs + row * inputs,
                                    d.pass->cpu.transposed + d.cpu->transposed + first * inputs,
                                    .c_rows.stride = panel, .a_rows.stride = inputs,
                                    .b_rows.stride = panel, .a_step = 1, rows, panel, inputs,
                                    .overwrite = true});
        for (int32_t i = 0; i < rows; i++) {
            float *features = d.pass->features + (row + i) * outputs + first;
            for (int32_t j = 0; j < MIN(panel, outputs - first); j++)
                features[j] = activate(ACTIVATION_RELU, sums[i * panel + j] + biases[first + j]);
        }
    }
}
CPU_KERNEL(trunk_dense_forward, Dense)

// For each output: takes the gradients through the ReLU, and sums them for the bias.
static void trunk_dense_biases(const void *args, int64_t begin, int64_t end, void *scratch) {
    (void)scratch;
    const Dense d = *(const Dense *)args;
    float *restrict sums = d.pass->gradient + d.layer.biases;
    memset(sums + begin, 0, sizeof(float) * (end - begin));
    for (int64_t row = 0; row < d.pass->rows; row++) {
        float *restrict grads = d.pass->grads + row * d.layer.outputs;
        const float *restrict features = d.pass->features + row * d.layer.outputs;
        for (int64_t j = begin; j < end; j++) {
            grads[j] = features[j] > 0 ? grads[j] : 0;
            sums[j] += grads[j];
        }
    }
}
CPU_KERNEL(trunk_dense_biases, Dense)

// For each band of inputs.
static void trunk_dense_backward(const void *args, int64_t begin, int64_t end, void *scratch) {
    (void)scratch;
    const Dense d = *(const Dense *)args;
    const TrunkPass *pass = d.pass;
    const int32_t inputs = d.layer.inputs, outputs = d.layer.outputs;
    for (int64_t first = begin * BAND_INPUTS; first < end * BAND_INPUTS; first += BAND_INPUTS) {
        int32_t columns = (int32_t)MIN(BAND_INPUTS, inputs - first);
        indexed_gemm(&(IndexedGemm){pass->gradient + d.layer.weights + first, pass->grads,
                                    d.cpu->inputs + first, .c_rows.stride = inputs,
                                    .a_rows.stride = 1, .b_rows.stride = inputs, .a_step = outputs,
                                    outputs, columns, pass->rows, .overwrite = true});
        indexed_gemm(&(IndexedGemm){
            pass->cpu.dense_grads + first, pass->grads, pass->parameters + d.layer.weights + first,
            .c_rows.stride = inputs, .a_rows.stride = outputs, .b_rows.stride = inputs, .a_step = 1,
            pass->rows, columns, outputs, .overwrite = true});
    }
}
CPU_KERNEL(trunk_dense_backward, Dense)

void cpu_dense_forward(const TrunkPass *pass, Queue *queue) {
    const Dense d = dense_of(pass);
    int64_t jobs = DIVIDE_UP(pass->rows, BAND_ROWS) * DIVIDE_UP(d.layer.outputs, d.cpu->panel);
    queue_launch(queue, &trunk_dense_forward_kernel,
                 grid_items(jobs, (int64_t)d.layer.inputs * d.cpu->panel / 8), &d);
}

void cpu_dense_backward(const TrunkPass *pass, Queue *queue) {
    const Dense d = dense_of(pass);
    queue_launch(queue, &trunk_dense_biases_kernel, grid_items(d.layer.outputs, pass->rows / 16),
                 &d);
    queue_launch(queue, &trunk_dense_backward_kernel,
                 grid_items(DIVIDE_UP(d.layer.inputs, BAND_INPUTS),
                            (int64_t)pass->rows * d.layer.outputs * BAND_INPUTS / 32),
                 &d);
}
