// A convolution as cuDNN's graph of operations, and the choice of an engine for it.
#include <stdlib.h>

#include "base/common.h"
#include "kernels/device/cudnn_descriptors.h"

struct CudnnPlan {
    Descriptors descriptors;
    Descriptor plan;
};

// Tensors' ids. Those from VIRTUAL on pass between operations, and are never stored.
enum { X = 1, W, Y, SKIP, BIASES, VIRTUAL };
enum { MAX_CANDIDATES = 32, MAX_NOTES = 32 };

#define ATTRIBUTE(name, type, count, values)                                                       \
    { CUDNN_ATTR_##name, CUDNN_TYPE_##type, count, values }
#define LINK(name, descriptor) ATTRIBUTE(name, BACKEND_DESCRIPTOR, 1, &(Descriptor){descriptor})
#define MAKE(all, type, ...)                                                                       \
    descriptor_make(all, CUDNN_BACKEND_##type##_DESCRIPTOR, (const Attribute[]){__VA_ARGS__},      \
                    COUNT_OF(((const Attribute[]){__VA_ARGS__})))

// HANDLE is set when planning for a real GPU, and PROPERTIES when planning for an absent one.
#define HANDLE(name, cudnn) ATTRIBUTE(name, HANDLE, (cudnn)->handle != NULL, &(cudnn)->handle)
#if CUDNN_PLANS_WITHOUT_GPU
#define PROPERTIES(name, cudnn)                                                                    \
    ATTRIBUTE(name, BACKEND_DESCRIPTOR, (cudnn)->absent.count, (cudnn)->absent.each)
#else
#define PROPERTIES(name, cudnn)                                                                    \
    { .count = 0 }
#endif

// cuDNN lists dimensions as NCHW, whatever their strides.
static Descriptor tensor(Descriptors *all, int64_t id, int64_t rows, Extent e) {
    const int64_t sizes[] = {rows, e.channels, e.height, e.width}, alignment = 16;
    const int64_t strides[] = {extent_size(e), 1, (int64_t)e.width * e.channels, e.channels};
    const bool is_virtual = id >= VIRTUAL;
    const cudnnDataType_t type = is_virtual ? CUDNN_DATA_FLOAT : CUDNN_DATA_BFLOAT16;
    return MAKE(all, TENSOR, ATTRIBUTE(TENSOR_UNIQUE_ID, INT64, 1, &id),
                ATTRIBUTE(TENSOR_DATA_TYPE, DATA_TYPE, 1, &type),
                ATTRIBUTE(TENSOR_DIMENSIONS, INT64, 4, sizes),
                ATTRIBUTE(TENSOR_STRIDES, INT64, 4, strides),
                ATTRIBUTE(TENSOR_BYTE_ALIGNMENT, INT64, 1, &alignment),
                ATTRIBUTE(TENSOR_IS_VIRTUAL, BOOLEAN, 1, &is_virtual));
}

// The convolution's descriptor. Most engines need symmetric padding, so use it where it fits.
static Descriptor window_descriptor(Descriptors *all, const Convolution *c) {
    const Window w = c->window;
    const int64_t dimensions = 2, dilations[] = {1, 1}, strides[] = {w.stride, w.stride};
    const int64_t near[] = {w.top, w.left};
    const int64_t far[] = {
        MAX(w.top, (c->out.height - 1) * w.stride + w.height - w.top - c->in.height),
        MAX(w.left, (c->out.width - 1) * w.stride + w.width - w.left - c->in.width)};
    const cudnnDataType_t sums = CUDNN_DATA_FLOAT;
    const cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
    return MAKE(all, CONVOLUTION, ATTRIBUTE(CONVOLUTION_COMP_TYPE, DATA_TYPE, 1, &sums),
                ATTRIBUTE(CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, 1, &mode),
                ATTRIBUTE(CONVOLUTION_SPATIAL_DIMS, INT64, 1, &dimensions),
                ATTRIBUTE(CONVOLUTION_DILATIONS, INT64, 2, dilations),
                ATTRIBUTE(CONVOLUTION_FILTER_STRIDES, INT64, 2, strides),
                ATTRIBUTE(CONVOLUTION_PRE_PADDINGS, INT64, 2, near),
                ATTRIBUTE(CONVOLUTION_POST_PADDINGS, INT64, 2, far));
}

// The three operations differ only in the names of their attributes.
#define CONVOLUTION(type, kind, x_name, w_name, y_name)                                            \
    MAKE(all, OPERATION_CONVOLUTION_##type,                                                        \
         LINK(OPERATION_CONVOLUTION_##kind##_CONV_DESC, window),                                   \
         LINK(OPERATION_CONVOLUTION_##kind##_##x_name, x),                                         \
         LINK(OPERATION_CONVOLUTION_##kind##_##w_name, w),                                         \
         LINK(OPERATION_CONVOLUTION_##kind##_##y_name, y),                                         \
         ATTRIBUTE(OPERATION_CONVOLUTION_##kind##_ALPHA, FLOAT, 1, &(float){1}),                   \
         ATTRIBUTE(OPERATION_CONVOLUTION_##kind##_BETA, FLOAT, 1, &(float){0}))

static Descriptor convolution(Descriptors *all, const Convolution *c, Descriptor y) {
    Descriptor window = window_descriptor(all, c), x = tensor(all, X, c->rows, c->in);
    Descriptor w = tensor(all, W, c->out.channels,
                          (Extent){c->window.height, c->window.width, c->in.channels});
    if (c->direction == CONV_FORWARD) return CONVOLUTION(FORWARD, FORWARD, X, W, Y);
    if (c->direction == CONV_DGRAD) return CONVOLUTION(BACKWARD_DATA, BWD_DATA, DX, W, DY);
    return CONVOLUTION(BACKWARD_FILTER, BWD_FILTER, X, DW, DY);
}

// y = x + addend, or without an addend relu(x)
static Descriptor pointwise(Descriptors *all, Descriptor y, Descriptor x, Descriptor addend) {
    const cudnnPointwiseMode_t mode = addend ? CUDNN_POINTWISE_ADD : CUDNN_POINTWISE_RELU_FWD;
    const cudnnDataType_t precision = CUDNN_DATA_FLOAT;
    Descriptor function = MAKE(all, POINTWISE, ATTRIBUTE(POINTWISE_MODE, POINTWISE_MODE, 1, &mode),
                               ATTRIBUTE(POINTWISE_MATH_PREC, DATA_TYPE, 1, &precision));
    return MAKE(all, OPERATION_POINTWISE, LINK(OPERATION_POINTWISE_PW_DESCRIPTOR, function),
                LINK(OPERATION_POINTWISE_XDESC, x), LINK(OPERATION_POINTWISE_YDESC, y),
                ATTRIBUTE(OPERATION_POINTWISE_BDESC, BACKEND_DESCRIPTOR, addend != NULL, &addend));
}

// Skip, biases, ReLU is the order of cuDNN's precompiled fusions.
static Descriptor operation_graph(Descriptors *all, const Convolution *c) {
    Descriptor addends[3], operations[4];
    int steps = 0;
    if (c->skip) addends[steps++] = tensor(all, SKIP, c->rows, c->out);
    if (c->biases) addends[steps++] = tensor(all, BIASES, 1, (Extent){1, 1, c->out.channels});
    if (c->relu) addends[steps++] = NULL;
    Descriptor last = NULL;
    for (int i = 0; i <= steps; i++) {
        Descriptor result = tensor(all, i == steps ? Y : VIRTUAL + i, c->rows, c->out);
        operations[i] =
            i == 0 ? convolution(all, c, result) : pointwise(all, result, last, addends[i - 1]);
        last = result;
    }
    return MAKE(all, OPERATIONGRAPH, HANDLE(OPERATIONGRAPH_HANDLE, all->cudnn),
                ATTRIBUTE(OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, steps + 1, operations));
}

static bool is_reproducible(Descriptors *all, Descriptor configuration) {
    Descriptor engine = descriptor_create(all, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    descriptor_read(all, configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                    1, &engine);
    cudnnBackendNumericalNote_t notes[MAX_NOTES];
    int64_t count = descriptor_read(all, engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                    CUDNN_TYPE_NUMERICAL_NOTE, MAX_NOTES, notes);
    for (int64_t i = 0; i < count; i++)
        if (notes[i] == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
            notes[i] == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
            notes[i] == CUDNN_NUMERICAL_NOTE_FFT || notes[i] == CUDNN_NUMERICAL_NOTE_WINOGRAD)
            return false;
    return !all->status;
}

static Descriptor try_engine(Descriptors *all, Descriptor configuration, int64_t workspace_bytes) {
    const int kept = all->count;
    if (is_reproducible(all, configuration)) {
        Descriptor plan = MAKE(all, EXECUTION_PLAN, HANDLE(EXECUTION_PLAN_HANDLE, all->cudnn),
                               PROPERTIES(EXECUTION_PLAN_DEVICEPROP, all->cudnn),
                               LINK(EXECUTION_PLAN_ENGINE_CONFIG, configuration));
        int64_t needed = 0;
        descriptor_read(all, plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1,
                        &needed);
        if (!all->status && needed <= workspace_bytes) return plan;
    }
    descriptors_trim(all, kept);
    return NULL;
}

// Engines are never timed: the choice, and so the bits, would differ from run to run. cuDNN's
// fallback list is left out, since its engines do not use tensor cores, and im2col with cuBLAS
// does.
static Descriptor choose_engine(Descriptors *all, Descriptor graph, int64_t workspace_bytes) {
    const cudnnBackendHeurMode_t mode = CUDNN_HEUR_MODE_A;
    Descriptor ranking = MAKE(all, ENGINEHEUR, LINK(ENGINEHEUR_OPERATION_GRAPH, graph),
                              ATTRIBUTE(ENGINEHEUR_MODE, HEUR_MODE, 1, &mode),
                              PROPERTIES(ENGINEHEUR_DEVICEPROP, all->cudnn));
    Descriptor candidates[MAX_CANDIDATES], plan = NULL;
    for (int i = 0; i < MAX_CANDIDATES; i++)
        candidates[i] = descriptor_create(all, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    int64_t count = descriptor_read(all, ranking, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                    CUDNN_TYPE_BACKEND_DESCRIPTOR, MAX_CANDIDATES, candidates);
    for (int64_t i = 0; i < count && !plan; i++)
        plan = try_engine(all, candidates[i], workspace_bytes);
    return plan;
}

CudnnPlan *cudnn_plan(const Cudnn *cudnn, const Convolution *convolution, int64_t workspace_bytes,
                      Error *error) {
    CudnnPlan *plan = calloc(1, sizeof *plan);
    if (!plan) {
        error_set(error, ERROR_RUNTIME, "out of memory");
        return NULL;
    }
    Descriptors *all = &plan->descriptors;
    all->cudnn = cudnn;
    plan->plan = choose_engine(all, operation_graph(all, convolution), workspace_bytes);
    if (plan->plan) return plan;
    if (all->status)
        error_set(error, ERROR_RUNTIME, "cuDNN declined: %s", cudnn->status_text(all->status));
    else error_set(error, ERROR_RUNTIME, "cuDNN has no deterministic engine");
    cudnn_plan_close(plan);
    return NULL;
}

void cudnn_plan_close(CudnnPlan *plan) {
    if (plan) descriptors_trim(&plan->descriptors, 0);
    free(plan);
}

bool cudnn_run(const CudnnPlan *plan, const Convolution *convolution, void *workspace,
               Error *error) {
    const Cudnn *cudnn = plan->descriptors.cudnn;
    const Convolution *c = convolution;
    void *arrays[] = {[X] = c->x, [W] = c->w, [Y] = c->y, [SKIP] = c->skip, [BIASES] = c->biases};
    int64_t ids[COUNT_OF(arrays)], count = 0;
    for (int id = X; id < VIRTUAL; id++) {
        ids[count] = id;
        arrays[count] = arrays[id];
        count += arrays[id] != NULL;
    }
    Descriptors all = {.cudnn = cudnn};
    Descriptor pack =
        MAKE(&all, VARIANT_PACK, ATTRIBUTE(VARIANT_PACK_UNIQUE_IDS, INT64, count, ids),
             ATTRIBUTE(VARIANT_PACK_DATA_POINTERS, VOID_PTR, count, arrays),
             ATTRIBUTE(VARIANT_PACK_WORKSPACE, VOID_PTR, 1, &workspace));
    cudnnStatus_t status =
        all.status ? all.status : cudnn->execute(cudnn->handle, plan->plan, pack);
    descriptors_trim(&all, 0);
    return !status || FAIL_RUNTIME(error, "cuDNN failed: %s", cudnn->status_text(status));
}
