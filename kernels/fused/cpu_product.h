// Small matrix products whose operands are in a core's cache, with the sums held in registers.
#ifndef KERNELS_FUSED_CPU_PRODUCT_H
#define KERNELS_FUSED_CPU_PRODUCT_H

#include <stdint.h>

// Rows of b and c are aligned to this many floats, and n is a multiple of it.
enum { CPU_ALIGNMENT = 16 };

// c[m][n] = start + a b, where b is [k][n] and a(i, j) = a[i a_row + j a_step].
// Every element is summed in the order of k, whatever m and the vector width.
typedef struct {
    float *c;
    const float *start; // row i begins at start + i start_row: c itself, a row of biases, or zeros
    int64_t start_row;
    const float *a;
    int64_t a_row, a_step;
    const float *b;
    int64_t m, n, k;
} SmallProduct;

void small_multiply(const SmallProduct *product);

#endif
