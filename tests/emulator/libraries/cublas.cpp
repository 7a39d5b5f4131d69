// A stand-in for cuBLAS, after its manual. Matrices are column-major.
#include <cstring>
#include <cublas_v2.h>

#include "tests/emulator/bf16.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/libraries/loader.h"
#include "tests/emulator/runtime/memory.h"
#include "tests/emulator/runtime/monitor.h"
#include "tests/emulator/runtime/stream.h"
#include "tests/emulator/settings.h"

using namespace emulator;

struct cublasContext {
    int device;
    cudaStream_t stream;
    void *workspace; // null for the library's own
    size_t workspace_bytes;
    cublasMath_t math_mode;
};

namespace {

// op(X), of this shape, over the X that is stored.
struct Matrix {
    const void *values;
    int64_t rows, columns, stride;
    bool transposed;
    bool bf16; // or else float

    size_t element_bytes() const { return bf16 ? 2 : 4; }
    float at(int64_t i) const {
        return bf16 ? from_bf16(((const uint16_t *)values)[i]) : ((const float *)values)[i];
    }
};

struct Gemm {
    Matrix a, b, c;
    float alpha, beta;
    bool bf16;
    cublasContext context;
};

} // namespace

constexpr size_t WORKSPACE_ALIGNMENT = 256;

static Handles<cublasContext> handles;

static cublasStatus_t invalid(const char *reason) {
    refuse(cudaErrorInvalidValue, "cuBLAS: %s", reason);
    return CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    Call call;
    if (!handle) return invalid("no place for the handle");
    if (forbid_during_capture("cublasCreate")) return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = handles.create();
    (*handle)->device = current_device();
    return CUBLAS_STATUS_SUCCESS;
}

// This waits for the device.
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    Call call;
    if (!handles.destroy(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (!forbid_during_capture("cublasDestroy")) streams_finish();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t, int *version) {
    if (!version) return invalid("no place for the version");
    *version = CUBLAS_VERSION;
    return CUBLAS_STATUS_SUCCESS;
}

// This also goes back to the library's own workspace.
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId) {
    Call call;
    if (!handles.find(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = {handle->device, streamId, nullptr, 0, handle->math_mode};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    Call call;
    if (!handles.find(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (mode != CUBLAS_DEFAULT_MATH && mode != CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
        fault("cublasSetMathMode: mode %d is not emulated", mode);
    handle->math_mode = mode;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace,
                                     size_t workspaceSizeInBytes) {
    Call call;
    if (!handles.find(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
    if ((uintptr_t)workspace % WORKSPACE_ALIGNMENT != 0)
        return invalid("the workspace is not aligned to 256 bytes");
    handle->workspace = workspace;
    handle->workspace_bytes = workspaceSizeInBytes;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    switch (status) {
    case CUBLAS_STATUS_SUCCESS: return "success";
    case CUBLAS_STATUS_NOT_INITIALIZED: return "not initialized";
    case CUBLAS_STATUS_INVALID_VALUE: return "invalid value";
    case CUBLAS_STATUS_EXECUTION_FAILED: return "the launch failed";
    default: return "unknown status";
    }
}

static int64_t stored_rows(const Matrix &x) { return x.transposed ? x.columns : x.rows; }

static size_t span_bytes(const Matrix &x) {
    if (x.rows == 0 || x.columns == 0) return 0;
    int64_t stored_columns = x.transposed ? x.rows : x.columns;
    return x.element_bytes() * ((stored_columns - 1) * x.stride + stored_rows(x));
}

static void reach(const char *name, const Matrix &x, int device) {
    memory_reach("cublasGemmEx", name, x.values, span_bytes(x), x.element_bytes(), device);
}

// op(X), dense.
static std::vector<float> pack(const Matrix &x, bool bf16) {
    std::vector<float> packed(x.rows * x.columns);
    int64_t down = x.transposed ? x.stride : 1, across = x.transposed ? 1 : x.stride;
    for (int64_t column = 0; column < x.columns; column++)
        for (int64_t row = 0; row < x.rows; row++)
            packed[column * x.rows + row] = x.at(row * down + column * across);
    if (bf16)
        for (float &value : packed) value = from_bf16(to_bf16(value));
    return packed;
}

// sums = a b, where a is m x k and b is a column. Its buffers are this file's own.
__attribute__((no_sanitize("address", "undefined"))) static void
multiply_column(float *sums, const float *a, const float *b, int64_t m, int64_t k) {
    memset(sums, 0, m * sizeof *sums);
    for (int64_t i = 0; i < k; i++) {
#pragma omp simd
        for (int64_t row = 0; row < m; row++)
            sums[row] = __builtin_fmaf(a[i * m + row], b[i], sums[row]);
    }
}

static void run(const Gemm &gemm) {
    const cublasContext &context = gemm.context;
    reach("A", gemm.a, context.device);
    reach("B", gemm.b, context.device);
    reach("C", gemm.c, context.device);
    memory_reach("cublasGemmEx", "the workspace", context.workspace, context.workspace_bytes,
                 WORKSPACE_ALIGNMENT, context.device);
    if (monitor)
        return monitor->multiply({gemm.c.rows, gemm.c.columns, gemm.a.columns, gemm.a.transposed,
                                  gemm.b.transposed, (int)gemm.a.element_bytes(),
                                  (int)gemm.c.element_bytes(), const_cast<void *>(gemm.c.values),
                                  gemm.c.stride});
    // Whoever else uses the workspace should notice.
    if (context.workspace)
        memset(context.workspace, 0xff, std::min(context.workspace_bytes, WORKSPACE_ALIGNMENT));

    std::vector<float> a = pack(gemm.a, gemm.bf16), b = pack(gemm.b, gemm.bf16);
    int64_t m = gemm.c.rows, k = gemm.a.columns;
    // cuBLAS may split a sum, and unless it is told not to, keep the parts in C's type.
    int64_t split = gemm.c.bf16 && context.math_mode == CUBLAS_DEFAULT_MATH ? k / 2 : 0;
    std::vector<float> parts(m), sums(m);
    for (int64_t column = 0; column < gemm.c.columns; column++) {
        const float *terms = b.data() + column * k;
        multiply_column(sums.data(), a.data() + split * m, terms + split, m, k - split);
        if (split) {
            multiply_column(parts.data(), a.data(), terms, m, split);
            for (int64_t row = 0; row < m; row++) sums[row] += from_bf16(to_bf16(parts[row]));
        }
        for (int64_t row = 0, i = column * gemm.c.stride; row < m; row++, i++) {
            // With beta zero, C need not hold numbers.
            float c = gemm.alpha * sums[row] + (gemm.beta == 0 ? 0 : gemm.beta * gemm.c.at(i));
            if (gemm.c.bf16) ((uint16_t *)gemm.c.values)[i] = (uint16_t)to_bf16(c);
            else ((float *)gemm.c.values)[i] = c;
        }
    }
}

// Matrices may interleave without overlapping, which only those with gaps can do.
static bool surely_overlap(const Matrix &x, const Matrix &y) {
    return x.stride == stored_rows(x) && y.stride == stored_rows(y) &&
           memory_overlaps(x.values, span_bytes(x), y.values, span_bytes(y));
}

static bool is_operation(cublasOperation_t operation) {
    return operation == CUBLAS_OP_N || operation == CUBLAS_OP_T || operation == CUBLAS_OP_C;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void *alpha,
                            const void *A, cudaDataType Atype, int lda, const void *B,
                            cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo) {
    Call call;
    if (!handles.find(handle)) return CUBLAS_STATUS_NOT_INITIALIZED;
    bool bf16 = computeType == CUBLAS_COMPUTE_32F_FAST_16BF;
    auto is_known = [](cudaDataType type) { return type == CUDA_R_32F || type == CUDA_R_16BF; };
    if (!is_known(Atype) || !is_known(Btype) || !is_known(Ctype) ||
        !(bf16 || computeType == CUBLAS_COMPUTE_32F) || algo != CUBLAS_GEMM_DEFAULT)
        fault("cublasGemmEx: these types, or this algorithm, are not emulated");
    if (handle->device != current_device()) fault("cublasGemmEx: the handle is another GPU's");
    if (!is_operation(transa) || !is_operation(transb)) return invalid("no such operation");
    if (m < 0 || n < 0 || k < 0) return invalid("a negative size");
    if (!alpha || !beta) return invalid("alpha or beta is null");
    // The manual's table of types has no other rows for these.
    bool bf16_inputs = Atype == CUDA_R_16BF;
    if (Btype != Atype || (bf16_inputs ? bf16 : Ctype != CUDA_R_32F))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    if (bf16_inputs && settings().architecture.capability < 80) return CUBLAS_STATUS_ARCH_MISMATCH;

    Gemm gemm = {{A, m, k, lda, transa != CUBLAS_OP_N, bf16_inputs},
                 {B, k, n, ldb, transb != CUBLAS_OP_N, bf16_inputs},
                 {C, m, n, ldc, false, Ctype == CUDA_R_16BF},
                 *(const float *)alpha,
                 *(const float *)beta,
                 bf16 && settings().architecture.capability >= 80,
                 *handle};
    for (const Matrix &x : {gemm.a, gemm.b, gemm.c})
        if (x.stride < std::max<int64_t>(1, stored_rows(x)))
            return invalid("a leading dimension is less than its matrix's rows");
    if (m == 0 || n == 0) return CUBLAS_STATUS_SUCCESS;
    if (surely_overlap(gemm.c, gemm.a) || surely_overlap(gemm.c, gemm.b))
        fault("cublasGemmEx: C overlaps an operand");
    return stream_submit(handle->stream, [gemm] { run(gemm); }) ? CUBLAS_STATUS_EXECUTION_FAILED
                                                                : CUBLAS_STATUS_SUCCESS;
}

Library emulator::cublas_library() {
    // In C++ the header adds an overload, which this type leaves out.
    using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                  int, const void *, const void *, cudaDataType, int, const void *,
                                  cudaDataType, int, const void *, void *, cudaDataType, int,
                                  cublasComputeType_t, cublasGemmAlgo_t);
    return {"libcublas.so",
            CUBLAS_VER_MAJOR,
            settings().has_cublas,
            {{"cublasCreate_v2", (void *)cublasCreate_v2},
             {"cublasDestroy_v2", (void *)cublasDestroy_v2},
             {"cublasGetVersion_v2", (void *)cublasGetVersion_v2},
             {"cublasSetMathMode", (void *)cublasSetMathMode},
             {"cublasSetStream_v2", (void *)cublasSetStream_v2},
             {"cublasSetWorkspace_v2", (void *)cublasSetWorkspace_v2},
             {"cublasGetStatusString", (void *)cublasGetStatusString},
             {"cublasGemmEx", (void *)static_cast<GemmEx *>(cublasGemmEx)}}};
}
