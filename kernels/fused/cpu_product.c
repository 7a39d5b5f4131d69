#include "kernels/fused/cpu_product.h"

#include <math.h>

#include "kernels/device/kernel.h"

// ROWS x VECTORS sums and VECTORS operands fill the register file.
#if defined(__AVX512F__)
#include <immintrin.h>
enum { WIDTH = 16, VECTORS = 4 };
#define MULTIPLY_ADD(a, b, c) _mm512_fmadd_ps(_mm512_set1_ps(a), b, c)
#elif defined(__FMA__)
#include <immintrin.h>
enum { WIDTH = 8, VECTORS = 2 };
#define MULTIPLY_ADD(a, b, c) _mm256_fmadd_ps(_mm256_set1_ps(a), b, c)
#else
enum { WIDTH = 4, VECTORS = 4 };
#define MULTIPLY_ADD(a, b, c)                                                                      \
    (Vector) {                                                                                     \
        fmaf(a, (b)[0], (c)[0]), fmaf(a, (b)[1], (c)[1]), fmaf(a, (b)[2], (c)[2]),                 \
            fmaf(a, (b)[3], (c)[3])                                                                \
    }
#endif

enum { ROWS = 6, NARROW_ROWS = 8 };

typedef float Vector __attribute__((vector_size(4 * WIDTH), may_alias));
typedef int32_t Bits __attribute__((vector_size(4 * WIDTH)));

// `rows` and `vectors` are constants at each call, so the loops over them unroll.
static inline __attribute__((always_inline)) void
multiply_block(const SmallProduct *p, int64_t row, int64_t column, int64_t rows, int64_t vectors) {
    Vector sums[NARROW_ROWS][VECTORS];
    UNROLL
    for (int64_t i = 0; i < rows; i++) {
        const Vector *start = (const Vector *)(p->start + (row + i) * p->start_row + column);
        UNROLL
        for (int64_t v = 0; v < vectors; v++) sums[i][v] = start[v];
    }
    const float *a = p->a + row * p->a_row, *b = p->b + column;
    for (int64_t left = p->k; left > 0; left--, a += p->a_step, b += p->n) {
        UNROLL
        for (int64_t i = 0; i < rows; i++) {
            UNROLL
            for (int64_t v = 0; v < vectors; v++)
                sums[i][v] = MULTIPLY_ADD(a[i * p->a_row], ((const Vector *)b)[v], sums[i][v]);
        }
    }
    UNROLL
    for (int64_t i = 0; i < rows; i++) {
        UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            Vector *c = (Vector *)(p->c + (row + i) * p->n + column) + v;
            if (p->finish == FINISH_PLAIN) *c = sums[i][v];
            else if (p->finish == FINISH_TANH_SLOPE) *c = sums[i][v] * (1.0f - *c * *c);
            else *c = (Vector)((Bits)sums[i][v] & (*c > 0.0f));
        }
    }
}

static inline __attribute__((always_inline)) void
multiply_columns(const SmallProduct *p, int64_t column, int64_t rows, int64_t vectors) {
    int64_t row = 0;
    for (; row + rows <= p->m; row += rows) multiply_block(p, row, column, rows, vectors);
    for (; row + 4 <= p->m; row += 4) multiply_block(p, row, column, 4, vectors);
    for (; row + 2 <= p->m; row += 2) multiply_block(p, row, column, 2, vectors);
    if (row < p->m) multiply_block(p, row, column, 1, vectors);
}

void small_multiply(const SmallProduct *product) {
    const SmallProduct p = *product;
    const int64_t wide = (int64_t)VECTORS * WIDTH;
    int64_t column = 0;
    for (; column + wide <= p.n; column += wide) multiply_columns(&p, column, ROWS, VECTORS);
    for (; column < p.n; column += WIDTH) multiply_columns(&p, column, NARROW_ROWS, 1);
}
