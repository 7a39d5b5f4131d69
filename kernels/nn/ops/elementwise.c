#include "kernels/nn/ops/elementwise.h"

HL_FN void repeat_row(const Elementwise *a, int64_t row, int32_t column) {
    a->y[row * a->columns + column] = a->x[column];
}
CELL_KERNEL(repeat_row, Elementwise)

HL_FN void fill(const Elementwise *a, int64_t i) { a->y[i] = a->constant; }
ITEM_KERNEL(fill, Elementwise)

HL_FN void add_items(const Elementwise *a, int64_t i) { a->y[i] += a->x[i]; }
ITEM_KERNEL(add_items, Elementwise)
