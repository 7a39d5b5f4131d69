// A multilayer perceptron of any shape, over flat buffers of parameters and gradients.
#ifndef KERNELS_NN_MLP_H
#define KERNELS_NN_MLP_H

#include "kernels/device/blas.h"
#include "kernels/nn/layer.h"

enum { MLP_MAX_HIDDEN = 16 };

typedef struct {
    int32_t depth; // layers, the linear one at the end included
    Layer layers[MLP_MAX_HIDDEN + 1];
    Activation activation;
    bool activates_last; // and then the last layer is not linear
} Mlp;

// Reserves `count` parameters at the end of a buffer of *size, aligned for vector loads.
int64_t parameters_reserve(int64_t *size, int64_t count);
void mlp_append(Mlp *mlp, int32_t inputs, int32_t outputs, int64_t *size);

// The buffers of a pass over a fixed number of rows.
typedef struct {
    const Mlp *mlp;
    int32_t rows;
    float *results[MLP_MAX_HIDDEN + 1]; // of each layer: [rows][outputs]
    float *grads[2];                    // gradients of hidden layers, in turn
    // The owner sets these two, each [rows][inputs]. The second may be NULL.
    const float *inputs;
    float *input_grads;
} MlpPass;

void mlp_plan(MlpPass *pass, const Mlp *mlp, int32_t rows, bool backward, Memory *memory);

static inline float *mlp_outputs(const MlpPass *pass) {
    return pass->results[pass->mlp->depth - 1];
}

// What the passes of one network share.
typedef struct {
    const Blas *blas;
    const float *parameters;
    float *ones;     // [rows], for sums over rows
    float *gradient; // as parameters
} MlpData;

void mlp_forward(const MlpPass *pass, const MlpData *data, Queue *queue);
// The outputs must have been replaced by their gradients. Overwrites the layers' gradients.
void mlp_backward(const MlpPass *pass, const MlpData *data, Queue *queue);
// The same where that gradient is apart from the outputs, as it must be under `activates_last`.
void mlp_backward_from(const MlpPass *pass, float *grads, const MlpData *data, Queue *queue);

// sums[column] = the sum over rows of matrix[row][column]
void mlp_sum_rows(const MlpData *data, float *sums, const float *matrix, int32_t rows,
                  int32_t columns, Queue *queue);

#endif
