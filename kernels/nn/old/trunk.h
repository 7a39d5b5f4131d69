// A trunk turns images of bytes into features, and takes their gradient back to its parameters.
#ifndef KERNELS_NN_OLD_TRUNK_H
#define KERNELS_NN_OLD_TRUNK_H

#include "kernels/device/blas.h"
#include "kernels/nn/cpu/depth_first.h"
#include "kernels/nn/old/gpu_trunk.h"

// The buffers of a pass over a fixed number of rows. It must not move once it is planned.
typedef struct TrunkPass {
    const Trunk *trunk;
    int32_t rows;
    bool backward;
    float *features;  // [rows][features], after the last ReLU
    float *grads;     // the loss's gradient by those, which the caller fills; NULL without backward
    char method[256]; // what runs the convolutions, and why

    const float *parameters;
    float *gradient;
    bool on_gpu;
    CpuTrunk cpu;
    GpuTrunk gpu;
} TrunkPass;

void trunk_plan(TrunkPass *pass, const Trunk *trunk, int32_t rows, bool backward,
                const Device *device, bool bf16, Memory *memory);
// The same within other limits than TRUNK_LIMITS.
void trunk_plan_within(TrunkPass *pass, const Trunk *trunk, int32_t rows, bool backward,
                       const Device *device, bool bf16, TrunkLimits limits, Memory *memory);
// After the plan is committed and before any recording. `gradient` is NULL without backward.
// Neither buffer is read or written here. Trouble with cuDNN is no failure: `method` tells of it.
bool trunk_open(TrunkPass *pass, const Blas *blas, const float *parameters, float *gradient,
                Queue *queue, Error *error);
// Takes a pass that is zeros, or was never opened.
void trunk_close(TrunkPass *pass);

// These three only queue work. The first must follow opening, and every change of the parameters.
void trunk_load(const TrunkPass *pass, Queue *queue);
void trunk_forward(const TrunkPass *pass, FrameStack images, Queue *queue);
// Follows trunk_forward on the same images. Overwrites the layers' weights and biases in the
// gradient, and not the padding between them. `grads` is spoiled.
void trunk_backward(const TrunkPass *pass, FrameStack images, Queue *queue);

#endif
