// Small matrix products whose operands are in a core's cache, with the sums held in registers.
#ifndef KERNELS_FUSED_CPU_GEMM_H
#define KERNELS_FUSED_CPU_GEMM_H

#include <stdint.h>

// Rows of b and c are aligned to this many floats, and n is a multiple of it.
enum { CPU_ALIGNMENT = 16 };

// What becomes of a sum on its way into c. The last two multiply it by the activation's gradient
// where that gave the number which c holds.
typedef enum { FINISH_PLAIN, FINISH_TANH_GRAD, FINISH_RELU_GRAD } Finish;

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
    Finish finish;
} SmallGemm;

void small_gemm(const SmallGemm *product);

#endif
