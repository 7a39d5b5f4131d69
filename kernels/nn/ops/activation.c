// The activations whose derivative follows from their result. They need not keep their input, so
// the layer before applies them in place as it adds its biases.
#include "kernels/nn/ops/elementwise.h"

HL_FN float activation_derivative(OpKind activation, float y) {
    if (activation == OP_TANH) return fmaf(-y, y, 1.0f);
    if (activation == OP_ELU) return y > 0.0f ? 1.0f : y + 1.0f;
    return y > 0.0f ? 1.0f : activation == OP_LEAKY_RELU ? 0.01f : 0.0f;
}

// A kernel for each activation: with the choice inside, a CPU's loop would not vectorise.
#define BIAS_KERNEL(name, activation)                                                              \
    HL_FN void name(const Elementwise *a, int64_t row, int32_t column) {                           \
        float *y = a->y + row * a->columns + column;                                               \
        *y = activate(activation, *y + a->x[column]);                                              \
    }                                                                                              \
    CELL_KERNEL(name, Elementwise)

BIAS_KERNEL(bias_tanh, OP_TANH)
BIAS_KERNEL(bias_relu, OP_RELU)
BIAS_KERNEL(bias_leaky_relu, OP_LEAKY_RELU)
BIAS_KERNEL(bias_elu, OP_ELU)
BIAS_KERNEL(bias_only, OP_KINDS)

HL_FN void activation_forward(const Elementwise *a, int64_t i) {
    a->y[i] = activate(a->activation, a->x[i]);
}
ITEM_KERNEL(activation_forward, Elementwise)

// y is the gradient, and x the activation's result.
HL_FN void activation_backward(const Elementwise *a, int64_t i) {
    a->y[i] *= activation_derivative(a->activation, a->x[i]);
}
ITEM_KERNEL(activation_backward, Elementwise)

#if !HL_GPU
#include "kernels/nn/pass.h"

void bias_activate(float *y, const float *biases, int32_t rows, int32_t columns, OpKind activation,
                   Queue *queue) {
    static const Kernel *const kernels[] = {[OP_TANH] = &bias_tanh_kernel,
                                            [OP_RELU] = &bias_relu_kernel,
                                            [OP_LEAKY_RELU] = &bias_leaky_relu_kernel,
                                            [OP_ELU] = &bias_elu_kernel,
                                            [OP_KINDS] = &bias_only_kernel};
    queue_launch(queue, kernels[activation], grid_items((int64_t)rows * columns, 1),
                 &(Elementwise){y, biases, .columns = columns});
}

static void forward(const Step *s, bool advances, Queue *queue) {
    (void)advances;

    queue_launch(queue, &activation_forward_kernel,
                 grid_items((int64_t)s->pass->rows * s->width, 1),
                 &(Elementwise){s->y, s->x, .activation = s->op->kind});
}

static void backward(const Step *s, Queue *queue) {
    queue_launch(queue, &activation_backward_kernel,
                 grid_items((int64_t)s->pass->rows * s->width, 1),
                 &(Elementwise){s->dy, s->y, .activation = s->op->kind});
}

const OpType activation_op = {.forward = forward, .backward = backward, .dx_is_dy = true};
#endif
