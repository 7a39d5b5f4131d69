// Convolutions in bf16 through cuDNN's graph API. Without cuDNN's headers, cudnn_open always fails.
#ifndef KERNELS_DEVICE_CUDNN_H
#define KERNELS_DEVICE_CUDNN_H

#include "kernels/device/conv.h"
#include "kernels/device/device.h"

typedef struct Cudnn Cudnn;
typedef struct CudnnPlan CudnnPlan;

// Opens a handle on the queue's stream. `name` receives the library and its version.
Cudnn *cudnn_open(Queue *queue, char name[32], Error *error);
// Opens cuDNN without a GPU, from cuDNN's JSON description of one. Its plans cannot run.
Cudnn *cudnn_open_absent(const char *properties, Error *error);
void cudnn_close(Cudnn *cudnn); // takes NULL

// Picks the first engine in cuDNN's ranking that is deterministic, accumulates in fp32 without FFT
// or Winograd, and fits the workspace. The convolution's pointers are only tested for NULL.
CudnnPlan *cudnn_plan(const Cudnn *cudnn, const Convolution *convolution, int64_t workspace_bytes,
                      Error *error);
void cudnn_plan_close(CudnnPlan *plan); // takes NULL

// Only queues work, so it may go in a graph. `convolution` has the planned shapes, and any arrays.
bool cudnn_run(const CudnnPlan *plan, const Convolution *convolution, void *workspace,
               Error *error);

#endif
