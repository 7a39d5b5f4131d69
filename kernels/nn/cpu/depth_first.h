// A trunk on a CPU, in fp32. Rows are dealt into slices by their number alone. A core takes a
// slice through all the convolutions, a few rows at a time, so that their maps stay in its cache.
#ifndef KERNELS_NN_CPU_DEPTH_FIRST_H
#define KERNELS_NN_CPU_DEPTH_FIRST_H

#include "kernels/device/memory.h"
#include "kernels/nn/old/trunk_layout.h"

typedef struct {
    float *inputs;   // [rows][padded input], rectified; NULL for the first layer
    uint8_t *argmax; // of the pool: [rows][out]
    int32_t panel;   // outputs
    // Offsets in the buffers of the same names.
    int64_t transposed; // the weights as [panels][inputs][panel]
    int64_t corners;    // [group][convolved pixels]: where each window starts in the inputs
    int64_t partial;    // [outputs][inputs rounded up to 16], and then the biases
} CpuLayer;

typedef struct {
    CpuLayer layers[TRUNK_MAX_LAYERS];
    float *transposed;
    int32_t *corners;
    int32_t slices, slice_rows, group; // group: rows at a time
    int64_t map_floats;                // of each of a group's two maps
    int64_t scratch_bytes;
    uint8_t *slice_scratch; // [slices][scratch_bytes], if a thread's scratch memory is too small
    int64_t partial_floats;
    float *partials;    // [slices][partial_floats]: each slice's gradient of the convolutions
    float *dense_grads; // by the dense layer's inputs
} CpuTrunk;

void cpu_trunk_plan(TrunkPass *pass, const Device *device, Memory *memory);
void cpu_trunk_open(TrunkPass *pass);
void cpu_trunk_load(const TrunkPass *pass, Queue *queue);
void cpu_trunk_forward(const TrunkPass *pass, FrameStack images, Queue *queue);
void cpu_trunk_backward(const TrunkPass *pass, FrameStack images, Queue *queue);

// The dense layer's parts of the last two.
void cpu_dense_forward(const TrunkPass *pass, Queue *queue);
void cpu_dense_backward(const TrunkPass *pass, Queue *queue);

#endif
