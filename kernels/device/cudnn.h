// Convolutions in bf16 through cuDNN's graph API. A build without cuDNN's headers always fails to
// open it.
#ifndef KERNELS_DEVICE_CUDNN_H
#define KERNELS_DEVICE_CUDNN_H

#include "kernels/device/conv.h"
#include "kernels/device/device.h"

typedef struct Cudnn Cudnn;
typedef struct CudnnPlan CudnnPlan;

// For work on that queue. `name` gets the library and its version.
Cudnn *cudnn_open(Queue *queue, char name[32], Error *error);
// For a GPU that need not be there, in cuDNN's JSON form of its properties. Plans cannot run.
Cudnn *cudnn_open_absent(const char *properties, Error *error);
void cudnn_close(Cudnn *cudnn); // takes NULL

// The first engine in cuDNN's ranking that sums directly in fp32, in a fixed order, and within the
// workspace. Of the arrays it only notes which there are.
CudnnPlan *cudnn_plan(const Cudnn *cudnn, const Convolution *convolution, int64_t workspace_bytes,
                      Error *error);
void cudnn_plan_close(CudnnPlan *plan); // takes NULL

// Only queues work, and may be recorded. The convolution is the planned one, with any arrays.
bool cudnn_run(const CudnnPlan *plan, const Convolution *convolution, void *workspace,
               Error *error);

#endif
