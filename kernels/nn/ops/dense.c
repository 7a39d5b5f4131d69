// y = x W^T + b
#include "kernels/nn/ops/elementwise.h"

#if !HL_GPU
#include "kernels/nn/pass.h"

static void forward(const Step *s, bool advances, Queue *queue) {
    (void)advances;
    const NetPass *p = s->pass;
    const Layer *l = &s->op->layer;
    blas_gemm(p->blas, queue,
              &(Gemm){s->y, s->x, p->parameters + l->weights, p->rows, l->outputs, l->inputs,
                      .b_transposed = true});
    bias_activate(s->y, p->parameters + l->biases, p->rows, l->outputs, s->activation, queue);
}

static void backward(const Step *s, Queue *queue) {
    const NetPass *p = s->pass;
    const Layer *l = &s->op->layer;
    blas_gemm(p->blas, queue,
              &(Gemm){p->gradient + l->weights, s->dy, s->x, l->outputs, l->inputs, p->rows,
                      .a_transposed = true});
    pass_sum_rows(p, p->gradient + l->biases, s->dy, l->outputs, queue);
    if (s->dx)
        blas_gemm(
            p->blas, queue,
            &(Gemm){s->dx, s->dy, p->parameters + l->weights, p->rows, l->inputs, .k = l->outputs});
}

const OpType dense_op = {
    .forward = forward, .backward = backward, .dy_may_be_y = true, .applies_activation = true};
#endif
