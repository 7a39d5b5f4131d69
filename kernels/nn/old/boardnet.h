// A board network's pass over a fixed number of rows, either to judge them or to learn from them.
#ifndef KERNELS_NN_OLD_BOARDNET_H
#define KERNELS_NN_OLD_BOARDNET_H

#include "kernels/nn/conv/batch_norm.h"
#include "kernels/nn/gpu/conv.h"
#include "kernels/nn/old/layout.h"

typedef struct {
    ConvolutionStep steps[3]; // by ConvDirection. Those of one shape share the first one's plan.
    float *transformed[2];    // on a CPU: the first two's weights for Winograd's method, or NULL
    BatchNorm norm;           // in learning
} UnitPass;

// The caller sets the first group before it is planned. It must not move.
typedef struct {
    const BoardNet *net;
    int32_t rows;
    bool learns;
    bool bf16; // maps and the copy of the weights are bf16

    // In learning, before it is opened.
    float *parameters;
    float *gradient; // as the parameters, with a minibatch's statistics in place of running ones
    float dropout;
    uint64_t seed;
    int64_t first_row;      // among those of all ranks
    const int64_t *updates; // so far

    void *inputs;        // [rows][cells][the first unit's channels]
    float *outputs;      // [rows][the last unit's channels]
    float *grads;        // of those, in learning
    const uint8_t *idle; // rows whose outputs nobody reads, or NULL

    bool on_gpu;
    void *maps, *copy, *bf16_grads, *bf16_gradient;
    float *last_biases, *parts, *factors, *transformed;
    GpuConv gpu_conv;
    UnitPass units[BOARDNET_MAX_UNITS];
    char method[256]; // what runs the convolutions
} BoardPass;

void boardpass_plan(BoardPass *pass, const Device *device, Memory *memory);
// The first part of opening: gives each step its shape and its arrays.
void boardpass_connect(BoardPass *pass);
// After the plan is committed. On a GPU it tries cuDNN's plans, which waits for the queue.
void boardpass_open(BoardPass *pass, const Blas *blas, Queue *queue);
void boardpass_close(BoardPass *pass);

// Takes a copy. A pass that judges folds the normalisation into it.
void boardpass_load(const BoardPass *pass, const float *parameters, Queue *queue);
void boardpass_forward(const BoardPass *pass, Queue *queue);
void boardpass_backward(const BoardPass *pass, Queue *queue);

static inline BatchNormVectors unit_vectors(const Unit *unit, const float *parameters) {
    float *at = (float *)parameters;
    return (BatchNormVectors){at + unit->biases, at + unit->scales, at + unit->shifts,
                              at + unit->means, at + unit->variances};
}

static inline void sum_columns(const ColumnSums *sums, Queue *queue) {
    columns_sum_launch(queue, grid_teams(sums->columns, NORM_LANES, TEAM_SUM_SCRATCH, sums->rows),
                       sums);
}

#endif
