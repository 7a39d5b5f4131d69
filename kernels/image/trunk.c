#include "kernels/image/trunk.h"

void trunk_plan(TrunkPass *pass, const Trunk *trunk, int32_t rows, bool backward,
                const Device *device, bool bf16, Memory *memory) {
    (void)bf16;
    *pass = (TrunkPass){.trunk = trunk, .rows = rows, .backward = backward};
    MEMORY_ADD(memory, pass->features, (double)rows * trunk->features);
    if (backward) MEMORY_ADD(memory, pass->slopes, (double)rows * trunk->features);
    cpu_trunk_plan(pass, device, memory);
}

bool trunk_open(TrunkPass *pass, const Blas *blas, const float *parameters, float *gradient,
                Queue *queue, Error *error) {
    (void)blas;
    if (queue->device->is_gpu) return FAIL_INPUT(error, "convolutions need --device cpu");
    pass->parameters = parameters;
    pass->gradient = gradient;
    cpu_trunk_open(pass);
    return true;
}

void trunk_close(TrunkPass *pass) { (void)pass; }

void trunk_load(const TrunkPass *pass, Queue *queue) { cpu_trunk_load(pass, queue); }

void trunk_forward(const TrunkPass *pass, Pictures pictures, Queue *queue) {
    cpu_trunk_forward(pass, pictures, queue);
}

void trunk_backward(const TrunkPass *pass, Pictures pictures, Queue *queue) {
    cpu_trunk_backward(pass, pictures, queue);
}
