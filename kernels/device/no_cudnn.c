// Stubs that replace cudnn.c and cudnn_plan.c in a build without cuDNN's headers.
#include "kernels/device/cudnn.h"

Cudnn *cudnn_open_absent(const char *properties, Error *error) {
    (void)properties;
    error_set(error, ERROR_INPUT, "hotloop was built without the headers of cuDNN 9");
    return NULL;
}

Cudnn *cudnn_open(Queue *queue, char name[32], Error *error) {
    (void)queue, (void)name;
    return cudnn_open_absent(NULL, error);
}

void cudnn_close(Cudnn *cudnn) { (void)cudnn; }

CudnnPlan *cudnn_plan(const Cudnn *cudnn, const Convolution *convolution, int64_t workspace_bytes,
                      Error *error) {
    (void)cudnn, (void)convolution, (void)workspace_bytes;
    cudnn_open_absent(NULL, error);
    return NULL;
}

void cudnn_plan_close(CudnnPlan *plan) { (void)plan; }

bool cudnn_run(const CudnnPlan *plan, const Convolution *convolution, void *workspace,
               Error *error) {
    (void)plan, (void)convolution, (void)workspace;
    return cudnn_open_absent(NULL, error);
}
