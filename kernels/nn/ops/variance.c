// The variances of Gaussian actions, from the parameter log_std. Under gSDE (Raffin et al., 2021)
// that is [hidden][actions], and they depend on the hidden layer, which gets no gradient from them.
#include "kernels/nn/ops/elementwise.h"
#include "kernels/rl/distribution.h"

HL_FN void add_constant(const Elementwise *a, int64_t i) { a->y[i] += a->constant; }
ITEM_KERNEL(add_constant, Elementwise)

HL_FN void square(const Elementwise *a, int64_t i) { a->y[i] = a->x[i] * a->x[i]; }
ITEM_KERNEL(square, Elementwise)

// In both, x is log_std.
HL_FN void variance_forward(const Elementwise *a, int64_t row, int32_t column) {
    a->y[row * a->columns + column] = hl_exp(2.0f * a->x[column]);
}
CELL_KERNEL(variance_forward, Elementwise)

HL_FN void variance_backward(const Elementwise *a, int64_t i) {
    a->y[i] *= 2.0f * hl_exp(2.0f * a->x[i]);
}
ITEM_KERNEL(variance_backward, Elementwise)

#if !HL_GPU
#include "kernels/nn/pass.h"

// For gSDE.
typedef struct {
    float *sigma2;  // e^(2 log_std)
    float *squares; // of x
} Variance;

static int64_t count_log_stds(const Layer *l) { return (int64_t)MAX(l->inputs, 1) * l->outputs; }

Value net_variance(Net *net, Value x, int32_t actions, bool sde, float log_std) {
    const Value read = net_apply(net, OP_STOP_GRADIENT, sde ? x : 0, NULL);
    Op *op = net_add_op(net, OP_VARIANCE, read, "log_std");
    op->layer = (Layer){.inputs = sde ? op->out.channels : 0, .outputs = actions};
    op->layer.weights = net_reserve(net, count_log_stds(&op->layer));
    op->out = (Extent){1, 1, actions};
    net_add_param(net, "", op->layer.weights, sde ? op->layer.inputs : actions, sde ? actions : 0,
                  (Init){INIT_CONSTANT, .scale = log_std});
    return net->op_count - 1;
}

static void plan(Step *s, Memory *memory) {
    Variance *v = s->state;
    if (s->op->layer.inputs) MEMORY_ADD(memory, v->sigma2, count_log_stds(&s->op->layer));
    MEMORY_ADD(memory, v->squares, (double)s->pass->rows * s->op->layer.inputs);
}

static void forward(const Step *s, bool advances, Queue *queue) {
    (void)advances;
    const NetPass *p = s->pass;
    const Layer *l = &s->op->layer;
    const Variance *v = s->state;
    const Grid cells = grid_items((int64_t)p->rows * l->outputs, 1);
    queue_launch(queue, &variance_forward_kernel,
                 l->inputs ? grid_items(count_log_stds(l), 1) : cells,
                 &(Elementwise){l->inputs ? v->sigma2 : s->y, p->parameters + l->weights,
                                .columns = l->inputs ? (int32_t)count_log_stds(l) : l->outputs});
    if (!l->inputs) return;
    queue_launch(queue, &square_kernel, grid_items((int64_t)p->rows * l->inputs, 1),
                 &(Elementwise){v->squares, .x = s->x});
    blas_gemm(p->blas, queue,
              &(Gemm){s->y, v->squares, v->sigma2, p->rows, l->outputs, .k = l->inputs});
    queue_launch(queue, &add_constant_kernel, cells,
                 &(Elementwise){s->y, .constant = SDE_VARIANCE_FLOOR});
}

static void backward(const Step *s, Queue *queue) {
    const NetPass *p = s->pass;
    const Layer *l = &s->op->layer;
    const Variance *v = s->state;
    float *gradient = p->gradient + l->weights;
    if (!l->inputs) pass_sum_rows(p, gradient, s->dy, l->outputs, queue);
    else
        blas_gemm(p->blas, queue,
                  &(Gemm){gradient, v->squares, s->dy, l->inputs, l->outputs, p->rows,
                          .a_transposed = true});
    queue_launch(queue, &variance_backward_kernel, grid_items(count_log_stds(l), 1),
                 &(Elementwise){gradient, .x = p->parameters + l->weights});
}

const OpType variance_op = {sizeof(Variance), .plan = plan, .forward = forward,
                            .backward = backward, .dy_may_be_y = true};
#endif
