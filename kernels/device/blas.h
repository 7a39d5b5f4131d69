// Matrix products (GEMM): cuBLAS on a GPU, oneDNN on a CPU, and plain loops as the fallback.
#ifndef KERNELS_DEVICE_BLAS_H
#define KERNELS_DEVICE_BLAS_H

#include "kernels/device/kernel.h"

// c[m][n] = a b, where a is [m][k] and b is [k][n]. All are dense and row-major. A transposed a is
// stored as [k][m], and a transposed b as [n][k].
typedef struct {
    float *c;
    const float *a, *b;
    int32_t m, n, k;
    bool a_transposed, b_transposed;
    const float *packed_b; // NULL, or the copy of b that a CPU multiplies in bf16: see cpu_bf16.h
} Gemm;

// A Gemm whose arrays may be bf16. It accumulates in fp32.
typedef struct {
    void *c;
    const void *a, *b;
    int32_t m, n, k;
    bool a_transposed, b_transposed;
    bool bf16;        // a and b are bf16
    bool bf16_result; // c is bf16 too; needs `bf16`
    bool add;         // c += a b
} MixedGemm;

HL_FN MixedGemm gemm_as_mixed(const Gemm *p) {
    MixedGemm mixed = {p->c,  p->a,  p->b, p->m, p->n, p->k, p->a_transposed, p->b_transposed,
                       false, false, false};
    return mixed;
}

// The fallback kernels. One item for each element of c.
DECLARE_KERNEL(gemm_plain, Gemm)
DECLARE_KERNEL(gemm_mixed, MixedGemm)

#if !HL_GPU
#include "kernels/device/memory.h"

// One for each queue. A zeroed Blas is valid, and uses the fallback kernels.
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
// Call after memory_commit. On failure the Blas still works, with the fallback kernels.
bool blas_open(Blas *blas, Queue *queue, Error *error);
void blas_close(Blas *blas);
void blas_gemm(const Blas *blas, Queue *queue, const Gemm *gemm);
// On a CPU this always uses the fallback kernel.
void blas_gemm_mixed(const Blas *blas, Queue *queue, const MixedGemm *gemm);

bool blas_open_cublas(Blas *blas, Queue *queue, Error *error);
bool blas_open_onednn(Blas *blas, Error *error);
#endif

#endif
