#include "kernels/nn/old/trunk.h"

void trunk_plan_within(TrunkPass *pass, const Trunk *trunk, int32_t rows, bool backward,
                       const Device *device, bool bf16, TrunkLimits limits, Memory *memory) {
    *pass = (TrunkPass){trunk, rows, backward, .on_gpu = device->is_gpu};
    MEMORY_ADD(memory, pass->features, (double)rows * trunk->features);
    if (backward) MEMORY_ADD(memory, pass->grads, (double)rows * trunk->features);
    if (pass->on_gpu) gpu_trunk_plan(pass, device, bf16, limits, memory);
    else cpu_trunk_plan(pass, device, memory);
}

void trunk_plan(TrunkPass *pass, const Trunk *trunk, int32_t rows, bool backward,
                const Device *device, bool bf16, Memory *memory) {
    trunk_plan_within(pass, trunk, rows, backward, device, bf16, TRUNK_LIMITS, memory);
}

bool trunk_open(TrunkPass *pass, const Blas *blas, const float *parameters, float *gradient,
                Queue *queue, Error *error) {
    pass->parameters = parameters;
    pass->gradient = gradient;
    if (pass->on_gpu) gpu_trunk_open(pass, blas, queue);
    else cpu_trunk_open(pass);
    return queue_wait(queue, error);
}

void trunk_close(TrunkPass *pass) {
    if (pass->on_gpu) gpu_trunk_close(pass);
}

void trunk_load(const TrunkPass *pass, Queue *queue) {
    (pass->on_gpu ? gpu_trunk_load : cpu_trunk_load)(pass, queue);
}

void trunk_forward(const TrunkPass *pass, FrameStack images, Queue *queue) {
    (pass->on_gpu ? gpu_trunk_forward : cpu_trunk_forward)(pass, images, queue);
}

void trunk_backward(const TrunkPass *pass, FrameStack images, Queue *queue) {
    if (pass->on_gpu) gpu_trunk_backward(pass, queue);
    else cpu_trunk_backward(pass, images, queue);
}
