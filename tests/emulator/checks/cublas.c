// What cuBLAS's manual promises. The suite kernels/blas covers transposed operands.
#include <cublas_v2.h>

#include "kernels/device/blas.h"
#include "kernels/device/library.h"
#include "kernels/device/numbers.h"
#include "tests/emulator/checks/probe.h"
#include "tests/support/harness.h"

typedef struct {
    __typeof__(cublasCreate_v2) *create;
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasSetStream_v2) *set_stream;
    __typeof__(cublasSetWorkspace_v2) *set_workspace;
    __typeof__(cublasGemmEx) *gemm;
    cublasHandle_t handle;
} Cublas;

static bool start(Test *t, Cublas *cublas) {
    const LibrarySymbol symbols[] = {{"cublasCreate_v2", &cublas->create},
                                     {"cublasDestroy_v2", &cublas->destroy},
                                     {"cublasSetStream_v2", &cublas->set_stream},
                                     {"cublasSetWorkspace_v2", &cublas->set_workspace},
                                     {"cublasGemmEx", &cublas->gemm}};
    return library_open("libcublas.so." QUOTE(CUBLAS_VER_MAJOR), symbols, COUNT_OF(symbols),
                        &t->error) &&
           !cublas->create(&cublas->handle) &&
           !cublas->set_stream(cublas->handle, t->queue->stream);
}

// c = 2 a b + beta c, where each is m x 2 or 2 x 2, with the same leading dimension.
static cublasStatus_t gemm(const Cublas *cublas, int m, const float *a, const float *b, float beta,
                           float *c, int stride, cublasComputeType_t type) {
    return cublas->gemm(cublas->handle, CUBLAS_OP_N, CUBLAS_OP_N, m, 2, 2, &(float){2}, a,
                        CUDA_R_32F, stride, b, CUDA_R_32F, stride, &beta, c, CUDA_R_32F, stride,
                        type, CUBLAS_GEMM_DEFAULT);
}

TEST(a_captured_product_is_column_major_and_scaled) {
    Cublas cublas;
    CHECK_OK(start(t, &cublas));
    const float *a = test_buffer(t, (float[]){1, 2, NAN, 3, 4}, 20);
    const float *b = test_buffer(t, (float[]){5, 6, NAN, 7, 8}, 20);
    float *c = test_buffer(t, (float[]){1, 1, -1, 1, 1}, 20);
    cudaStream_t stream = t->queue->stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(!cublas.set_workspace(cublas.handle, test_buffer(t, NULL, 1 << 20), 1 << 20));
    CHECK(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    CHECK(!gemm(&cublas, 2, a, b, 3, c, 3, CUBLAS_COMPUTE_32F));
    CHECK(!cudaStreamEndCapture(stream, &graph) && !cudaGraphInstantiate(&executable, graph, 0));
    CHECK(!cudaGraphLaunch(executable, stream) && !cudaGraphLaunch(executable, stream));
    // a b is 23, 34, 31, 46, and two replays give 8 a b + 9.
    CHECK(test_distance(test_fetch(t, c, 20), (float[]){193, 281, -1, 257, 377}, 5) == 0);
    CHECK(!cudaGraphDestroy(graph) && !cudaGraphExecDestroy(executable));
    CHECK(!cublas.destroy(cublas.handle));
}

TEST(only_the_fast_type_rounds_to_bf16) {
    Cublas cublas;
    CHECK_OK(start(t, &cublas));
    const float *a = test_buffer(t, (float[]){1 + 0x1p-10f, 0, 0, 1}, 16);
    const float *b = test_buffer(t, (float[]){1, 0, 0, 1 + 0x1p-10f}, 16);
    float *c = test_buffer(t, (float[]){NAN, NAN, NAN, NAN}, 16);
    CHECK(!gemm(&cublas, 2, a, b, 0, c, 2, CUBLAS_COMPUTE_32F));
    const float *exact = test_fetch(t, c, 16);
    CHECK(!gemm(&cublas, 2, a, b, 0, c, 2, CUBLAS_COMPUTE_32F_FAST_16BF));
    const float *fast = test_fetch(t, c, 16);
    CHECK(!cublas.destroy(cublas.handle));
    CHECK(exact[0] == 2 + 0x1p-9f && exact[3] == 2 + 0x1p-9f);
    // The real library may round, but need not.
    SKIP_UNLESS(strstr(t->queue->device->name, "emulator") && t->queue->device->capability >= 80);
    CHECK(fast[0] == 2 && fast[3] == 2);
}

// The first half of this sum is 257, which bf16 cannot hold, and the second is -256.
static MixedGemm cancelling_sum(Test *t) {
    enum { TERMS = 1 << 16, ONE = 0x3f80, MINUS_ONE = 0xbf80, BYTES = TERMS * sizeof(uint16_t) };
    uint16_t *ones = test_allocate(t, BYTES), *signs = test_allocate(t, BYTES);
    for (int i = 0; i < TERMS; i++) {
        ones[i] = ONE;
        signs[i] = i < 257 ? ONE : i >= TERMS - 256 ? MINUS_ONE : 0;
    }
    return (MixedGemm){.c = test_buffer(t, NULL, sizeof(uint16_t)),
                       .a = test_buffer(t, ones, BYTES),
                       .b = test_buffer(t, signs, BYTES),
                       .m = 1,
                       .n = 1,
                       .k = TERMS,
                       .bf16 = true,
                       .bf16_result = true};
}

static float result_of(Test *t, const MixedGemm *product) {
    return number_load(test_fetch(t, product->c, sizeof(uint16_t)), 0, true);
}

// The real library may, but need not.
TEST(by_default_the_parts_of_a_sum_are_rounded_like_the_result) {
    SKIP_UNLESS(test_is_emulated(t) && t->queue->device->capability >= 80);
    Cublas cublas;
    CHECK_OK(start(t, &cublas));
    const MixedGemm p = cancelling_sum(t);
    CHECK(!cublas.gemm(cublas.handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, p.k, &(float){1}, p.a,
                       CUDA_R_16BF, 1, p.b, CUDA_R_16BF, p.k, &(float){0}, p.c, CUDA_R_16BF, 1,
                       CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    CHECK(!cublas.destroy(cublas.handle));
    CHECK_NEAR(result_of(t, &p), 0, 0);
}

TEST(hotloop_keeps_the_whole_sum_in_fp32) {
    SKIP_UNLESS(t->queue->device->capability >= 80);
    Blas blas = {.workspace = test_buffer(t, NULL, BLAS_WORKSPACE_BYTES)};
    CHECK_OK(blas_open(&blas, t->queue, &t->error));
    const MixedGemm product = cancelling_sum(t);
    blas_gemm_mixed(&blas, t->queue, &product);
    float sum = result_of(t, &product);
    blas_close(&blas);
    CHECK_NEAR(sum, 1, 0);
}

TEST(bad_sizes_and_workspaces_are_refused) {
    Cublas cublas;
    CHECK_OK(start(t, &cublas));
    float *a = test_buffer(t, NULL, 1 << 20), *c = test_buffer(t, NULL, 64);
    CHECK(gemm(&cublas, -1, a, a, 0, c, 2, CUBLAS_COMPUTE_32F) == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(gemm(&cublas, 3, a, a, 0, c, 2, CUBLAS_COMPUTE_32F) == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(gemm(&cublas, 3, a, a, 0, c, 3, CUBLAS_COMPUTE_32F) == CUBLAS_STATUS_SUCCESS);
    CHECK(cublas.set_workspace(cublas.handle, a + 32, 1 << 16) == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(cublas.set_workspace(cublas.handle, a + 64, 1 << 16) == CUBLAS_STATUS_SUCCESS);
    CHECK(!cublas.destroy(cublas.handle));
}
