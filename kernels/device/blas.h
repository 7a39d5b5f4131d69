// Matrix products: cuBLAS on a GPU, oneDNN on a CPU, and plain loops where neither is to be had.
#ifndef KERNELS_DEVICE_BLAS_H
#define KERNELS_DEVICE_BLAS_H

#include "kernels/device/kernel.h"

// c[m][n] = a b, where a is [m][k] and b is [k][n]. Each is dense and row-major; an operand that
// is marked as transposed is stored the other way round.
typedef struct {
    float *c;
    const float *a, *b;
    int32_t m, n, k;
    bool a_transposed, b_transposed;
} Product;

// One item for each element of c.
DECLARE_KERNEL(product_plain, Product)

#if !HL_GPU
#include "kernels/device/memory.h"

// Starts as zeros, which is the plain version. One for each queue.
typedef struct {
    void (*multiply)(void *library, Queue *queue, const Product *product, bool bf16);
    void (*close)(void *library);
    void *library;
    bool bf16;          // operands may be rounded to bf16; sums stay fp32
    uint8_t *workspace; // on the device
    char name[64];      // the library and its version
} Blas;

enum { BLAS_WORKSPACE_BYTES = 32 << 20 }; // what NVIDIA recommends for Hopper

void blas_plan(Blas *blas, Memory *memory, const Device *device);
// After the plan is committed. On failure the Blas still works, with plain loops.
bool blas_open(Blas *blas, Queue *queue, Error *error);
void blas_close(Blas *blas);
void blas_multiply(const Blas *blas, Queue *queue, const Product *product);

bool blas_open_cublas(Blas *blas, Queue *queue, Error *error);
bool blas_open_onednn(Blas *blas, Error *error);
#endif

#endif
