#include "kernels/nn/mlp.h"

#include "kernels/nn/ops/elementwise.h"

int64_t parameters_reserve(int64_t *size, int64_t count) {
    int64_t offset = *size;
    *size += ROUND_UP(count, 16);
    return offset;
}

void mlp_append(Mlp *mlp, int32_t inputs, int32_t outputs, int64_t *size) {
    Layer *layer = &mlp->layers[mlp->depth++];
    *layer = (Layer){inputs, outputs, parameters_reserve(size, (int64_t)inputs * outputs), 0};
    layer->biases = parameters_reserve(size, outputs);
}

void mlp_plan(MlpPass *pass, const Mlp *mlp, int32_t rows, bool backward, Memory *memory) {
    *pass = (MlpPass){.mlp = mlp, .rows = rows};
    int32_t widest[2] = {0, 0};
    for (int32_t i = 0; i < mlp->depth; i++) {
        MEMORY_ADD(memory, pass->results[i], (double)rows * mlp->layers[i].outputs);
        if (i > 0) widest[i % 2] = MAX(widest[i % 2], mlp->layers[i].inputs);
    }
    for (int i = 0; backward && i < 2; i++)
        MEMORY_ADD(memory, pass->grads[i], (double)rows * widest[i]);
}

static const float *layer_inputs(const MlpPass *pass, int32_t index) {
    return index == 0 ? pass->inputs : pass->results[index - 1];
}

void mlp_forward(const MlpPass *pass, const MlpData *data, Queue *queue) {
    const Mlp *mlp = pass->mlp;
    for (int32_t i = 0; i < mlp->depth; i++) {
        const Layer *layer = &mlp->layers[i];
        blas_gemm(data->blas, queue,
                  &(Gemm){pass->results[i], layer_inputs(pass, i),
                          data->parameters + layer->weights, pass->rows, layer->outputs,
                          layer->inputs, .b_transposed = true});
        queue_launch(queue,
                     bias_kernel(i + 1 < mlp->depth || mlp->activates_last ? mlp->activation
                                                                           : ACTIVATION_NONE),
                     grid_items((int64_t)pass->rows * layer->outputs, 1),
                     &(Elementwise){pass->results[i], data->parameters + layer->biases,
                                    .columns = layer->outputs});
    }
}

void mlp_sum_rows(const MlpData *data, float *sums, const float *matrix, int32_t rows,
                  int32_t columns, Queue *queue) {
    blas_gemm(data->blas, queue, &(Gemm){sums, data->ones, matrix, 1, columns, .k = rows});
}

void mlp_backward(const MlpPass *pass, const MlpData *data, Queue *queue) {
    mlp_backward_from(pass, mlp_outputs(pass), data, queue);
}

void mlp_backward_from(const MlpPass *pass, float *grad, const MlpData *data, Queue *queue) {
    if (pass->mlp->activates_last)
        activation_backward_launch(
            queue,
            grid_items((int64_t)pass->rows * pass->mlp->layers[pass->mlp->depth - 1].outputs, 1),
            &(Elementwise){grad, mlp_outputs(pass), .activation = pass->mlp->activation});
    for (int32_t i = pass->mlp->depth - 1;; i--) {
        const Layer *layer = &pass->mlp->layers[i];
        const float *inputs = layer_inputs(pass, i);
        blas_gemm(data->blas, queue,
                  &(Gemm){data->gradient + layer->weights, grad, inputs, layer->outputs,
                          layer->inputs, pass->rows, .a_transposed = true});
        mlp_sum_rows(data, data->gradient + layer->biases, grad, pass->rows, layer->outputs, queue);
        float *earlier = i == 0 ? pass->input_grads : pass->grads[i % 2];
        if (!earlier) return;
        blas_gemm(data->blas, queue,
                  &(Gemm){earlier, grad, data->parameters + layer->weights, pass->rows,
                          layer->inputs, .k = layer->outputs});
        if (i == 0) return;
        activation_backward_launch(
            queue, grid_items((int64_t)pass->rows * layer->inputs, 1),
            &(Elementwise){earlier, inputs, .activation = pass->mlp->activation});
        grad = earlier;
    }
}
