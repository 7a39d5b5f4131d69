// Matrix products through cuBLAS.
#include <cublas_v2.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/device/backend.h"
#include "kernels/device/blas.h"
#include "kernels/device/library.h"

typedef struct {
    __typeof__(cublasCreate_v2) *create;
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasGetVersion_v2) *get_version;
    __typeof__(cublasSetMathMode) *set_math_mode;
    __typeof__(cublasSetStream_v2) *set_stream;
    __typeof__(cublasSetWorkspace_v2) *set_workspace;
    __typeof__(cublasGemmEx) *gemm;
    __typeof__(cublasGetStatusString) *status_text;
    cublasHandle_t handle;
} Cublas;

// cuBLAS is column-major, where our c = a b reads as c' = b' a'.
static void cublas_multiply_mixed(void *library, Queue *queue, const MixedGemm *p, bool bf16) {
    if (!queue_is_ok(queue)) return;
    const Cublas *cublas = library;
    const float one = 1.0f, beta = p->add;
    const cudaDataType operands = p->bf16 ? CUDA_R_16BF : CUDA_R_32F;
    queue->launches += !queue->recording;
    cublasStatus_t status = cublas->gemm(
        cublas->handle, p->b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
        p->a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N, p->n, p->m, p->k, &one, p->b, operands,
        p->b_transposed ? p->k : p->n, p->a, operands, p->a_transposed ? p->m : p->k, &beta, p->c,
        p->bf16_result ? CUDA_R_16BF : CUDA_R_32F, p->n,
        bf16 && !p->bf16 ? CUBLAS_COMPUTE_32F_FAST_16BF : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    if (status != CUBLAS_STATUS_SUCCESS)
        error_set(&queue->error, ERROR_RUNTIME, "cuBLAS failed on a %d x %d x %d product: %s", p->m,
                  p->n, p->k, cublas->status_text(status));
}

static void cublas_multiply(void *library, Queue *queue, const Gemm *gemm, bool bf16) {
    const MixedGemm mixed = gemm_as_mixed(gemm);
    cublas_multiply_mixed(library, queue, &mixed, bf16);
}

static void cublas_close(void *library) {
    Cublas *cublas = library;
    if (cublas->handle) cublas->destroy(cublas->handle);
    free(cublas);
}

static bool cublas_start(Cublas *cublas, Blas *blas, Queue *queue, Error *error) {
    const LibrarySymbol symbols[] = {{"cublasCreate_v2", &cublas->create},
                                     {"cublasDestroy_v2", &cublas->destroy},
                                     {"cublasGetVersion_v2", &cublas->get_version},
                                     {"cublasSetMathMode", &cublas->set_math_mode},
                                     {"cublasSetStream_v2", &cublas->set_stream},
                                     {"cublasSetWorkspace_v2", &cublas->set_workspace},
                                     {"cublasGemmEx", &cublas->gemm},
                                     {"cublasGetStatusString", &cublas->status_text}};
    // These calls are the same in cuBLAS 12 and 13, and the installed copy is often PyTorch's.
    Error ignored;
    if (!library_open("libcublas.so." QUOTE(CUBLAS_VER_MAJOR), symbols, COUNT_OF(symbols), error) &&
        !library_open("libcublas.so.12", symbols, COUNT_OF(symbols), &ignored))
        return false;

    int version = 0;
    cublasStatus_t status = cublas->create(&cublas->handle);
    if (status == CUBLAS_STATUS_SUCCESS) status = cublas->get_version(cublas->handle, &version);
    // By default cuBLAS may split a long sum, and add the parts in the result's lower precision.
    if (status == CUBLAS_STATUS_SUCCESS)
        status =
            cublas->set_math_mode(cublas->handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    // Setting the stream discards the workspace, so the stream comes first.
    if (status == CUBLAS_STATUS_SUCCESS) status = cublas->set_stream(cublas->handle, queue->stream);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = cublas->set_workspace(cublas->handle, blas->workspace, BLAS_WORKSPACE_BYTES);
    if (status != CUBLAS_STATUS_SUCCESS)
        return FAIL_RUNTIME(error, "cuBLAS did not start: %s", cublas->status_text(status));
    snprintf(blas->name, sizeof blas->name, "cuBLAS %d.%d.%d", version / 10000, version / 100 % 100,
             version % 100);
    return true;
}

bool blas_open_cublas(Blas *blas, Queue *queue, Error *error) {
    Cublas *cublas = calloc(1, sizeof *cublas);
    if (!cublas) return FAIL_RUNTIME(error, "out of memory");
    if (!cublas_start(cublas, blas, queue, error)) {
        cublas_close(cublas);
        return false;
    }
    blas->library = cublas;
    blas->run_gemm = cublas_multiply;
    blas->run_gemm_mixed = cublas_multiply_mixed;
    blas->close = cublas_close;
    return true;
}
