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
} Gemm;

// The same on arrays that may be bf16. Sums are fp32.
typedef struct {
    void *c;
    const void *a, *b;
    int32_t m, n, k;
    bool a_transposed, b_transposed;
    bool bf16;        // a and b are bf16
    bool bf16_result; // so is c, which it can be only if they are
    bool add;         // c += a b
} MixedGemm;

HL_FN MixedGemm gemm_as_mixed(const Gemm *p) {
    MixedGemm mixed = {p->c,  p->a,  p->b, p->m, p->n, p->k, p->a_transposed, p->b_transposed,
                       false, false, false};
    return mixed;
}

// One item for each element of c.
DECLARE_KERNEL(gemm_plain, Gemm)
DECLARE_KERNEL(gemm_mixed, MixedGemm)

#if !HL_GPU
#include "kernels/device/memory.h"

// Starts as zeros, which is the plain version. One for each queue.
typedef struct {
    void (*run_gemm)(void *library, Queue *queue, const Gemm *gemm, bool bf16);
    void (*run_gemm_mixed)(void *library, Queue *queue, const MixedGemm *gemm, bool bf16);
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
void blas_gemm(const Blas *blas, Queue *queue, const Gemm *gemm);
// In plain loops on a CPU.
void blas_gemm_mixed(const Blas *blas, Queue *queue, const MixedGemm *gemm);

bool blas_open_cublas(Blas *blas, Queue *queue, Error *error);
bool blas_open_onednn(Blas *blas, Error *error);
#endif

#endif
