// What the stand-in for cuDNN refuses. The suite kernels/trunk_gpu covers its results.
#include "kernels/device/cudnn_descriptors.h"
#include "tests/emulator/checks/child.h"

static void close_cudnn(void *cudnn) { cudnn_close(cudnn); }

static Cudnn *start(Test *t) {
    Cudnn *cudnn = cudnn_open(t->queue, (char[32]){0}, &t->error);
    if (cudnn) test_defer(t, close_cudnn, cudnn);
    return cudnn;
}

enum { TENSOR_ATTRIBUTES = 5 };

// A good tensor, but for attribute `which`.
static cudnnStatus_t make_tensor(const Cudnn *cudnn, int which, Attribute other) {
    const int64_t sizes[] = {1, 8, 2, 2}, strides[] = {32, 1, 16, 8}, sixteen = 16;
    const cudnnDataType_t type = CUDNN_DATA_BFLOAT16;
    Attribute attributes[] = {{CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 1, &sixteen},
                              {CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &sixteen},
                              {CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &type},
                              {CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, 4, sizes},
                              {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, 4, strides},
                              {.count = 0}};
    attributes[which] = other;
    Descriptors all = {.cudnn = cudnn};
    descriptor_make(&all, CUDNN_BACKEND_TENSOR_DESCRIPTOR, attributes, COUNT_OF(attributes));
    cudnnStatus_t status = all.status;
    descriptors_trim(&all, 0);
    return status;
}

TEST(descriptors_take_only_their_own_attributes) {
    const Cudnn *cudnn = start(t);
    CHECK_OK(cudnn);
    const int64_t ones[] = {1, 1, 1};
    const Attribute none = {.count = 0};
    CHECK(!make_tensor(cudnn, TENSOR_ATTRIBUTES, none));
    for (int i = 0; i < TENSOR_ATTRIBUTES; i++) CHECK(make_tensor(cudnn, i, none));
    const Attribute bad[] = {{CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 1, ones},
                             {CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_FLOAT, 1, ones},
                             {CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 2, ones},
                             {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, 3, ones},
                             {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, 1, ones}};
    for (int i = 0; i < COUNT_OF(bad); i++)
        CHECK(make_tensor(cudnn, TENSOR_ATTRIBUTES, bad[i]) == CUDNN_STATUS_BAD_PARAM);
}

static void convolve(Test *t, const Cudnn *cudnn, Convolution c, void *workspace) {
    CudnnPlan *plan = cudnn_plan(cudnn, &c, 1 << 16, &t->error);
    t->failed =
        !plan || !cudnn_run(plan, &c, workspace, &t->error) || !queue_wait(t->queue, &t->error);
    cudnn_plan_close(plan);
}

TEST(tensors_must_fit_and_be_whole_separate_and_on_the_device) {
    const Cudnn *cudnn = start(t);
    CHECK_OK(cudnn);
    uint8_t *x = test_buffer(t, NULL, 2048), *y = test_buffer(t, NULL, 64);
    void *workspace = test_buffer(t, NULL, 1 << 16);
    const Convolution good = {CONV_FORWARD, 1, {4, 4, 8}, {2, 2, 8}, {3, 3, 1, 0, 0}, x, y, .w = x};
    Convolution c = good;
    CHECK_PASSES(convolve(t, cudnn, c, workspace));
    CHECK_CAUGHT("the workspace", convolve(t, cudnn, c, y));
    c.rows = 2;
    CHECK_CAUGHT("not within device", convolve(t, cudnn, c, workspace));
    c = good, c.x = x + 2;
    CHECK_CAUGHT("misaligned", convolve(t, cudnn, c, workspace));
    c = good, c.y = x;
    CHECK_CAUGHT("overlaps", convolve(t, cudnn, c, workspace));
    c = good, c.w = NULL;
    CHECK_CAUGHT("lacks a tensor", convolve(t, cudnn, c, workspace));
    c = good, c.out.width = 1;
    CHECK_CAUGHT("do not fit", convolve(t, cudnn, c, workspace));
}
