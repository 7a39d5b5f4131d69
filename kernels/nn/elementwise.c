#include "kernels/nn/elementwise.h"

HL_FN void bias_activate(const Elementwise *a, int64_t row, int32_t column) {
    float *y = a->y + row * a->columns + column;
    *y = activate(a->activation, *y + a->x[column]);
}
CELL_KERNEL(bias_activate, Elementwise)

HL_FN void repeat_row(const Elementwise *a, int64_t row, int32_t column) {
    a->y[row * a->columns + column] = a->x[column];
}
CELL_KERNEL(repeat_row, Elementwise)

HL_FN void fill(const Elementwise *a, int64_t i) { a->y[i] = a->constant; }
ITEM_KERNEL(fill, Elementwise)

HL_FN void add_constant(const Elementwise *a, int64_t i) { a->y[i] += a->constant; }
ITEM_KERNEL(add_constant, Elementwise)

HL_FN void square(const Elementwise *a, int64_t i) { a->y[i] = a->x[i] * a->x[i]; }
ITEM_KERNEL(square, Elementwise)

HL_FN void activation_backward(const Elementwise *a, int64_t i) {
    a->y[i] *= activation_slope(a->activation, a->x[i]);
}
ITEM_KERNEL(activation_backward, Elementwise)

HL_FN void variance_forward(const Elementwise *a, int64_t i) { a->y[i] = hl_exp(2.0f * a->x[i]); }
ITEM_KERNEL(variance_forward, Elementwise)

HL_FN void variance_backward(const Elementwise *a, int64_t i) { a->y[i] *= 2.0f * a->x[i]; }
ITEM_KERNEL(variance_backward, Elementwise)
