#include "kernels/device/memory.h"

#include <string.h>

#include "base/common.h"
#include "base/text.h"
#include "kernels/device/backend.h"

Buffer *memory_add(Memory *memory, void *slot, double bytes) {
    memory->overflowed |= memory->count == MEMORY_MAX_BUFFERS;
    if (!memory->overflowed) memory->count++;
    Buffer *buffer = &memory->buffers[memory->count - 1];
    *buffer = (Buffer){.slot = slot, .bytes = bytes};
    return buffer;
}

Buffer *buffer_persist(Buffer *buffer, const char *name, TensorType type) {
    buffer->zeroed = true;
    buffer->saved_as = name;
    buffer->saved_type = type;
    return buffer;
}

void memory_add_stack(Memory *memory, const Device *device, const ThreadStack *stack) {
    memory->stack = *stack;
    memory->stack_total = device_stack_cost(device, stack);
}

double memory_total(const Memory *memory) {
    double total = memory->stack_total;
    for (int i = 0; i < memory->count; i++) total += memory->buffers[i].bytes;
    return total;
}

static bool refuse(const Device *device, double needed, double available, Error *error) {
    return FAIL_INPUT(error,
                      "not enough memory on %s: %.0f bytes (%s) needed, %.0f bytes (%s) free; use "
                      "fewer environments, shorter rollouts, or a smaller network, minibatch, "
                      "population, search or replay window",
                      device->id, needed, text_bytes(needed).text, available,
                      text_bytes(available).text);
}

bool memory_check(const Memory *memory, const Device *device, Error *error) {
    if (memory->overflowed)
        return FAIL_INPUT(error, "more than %d buffers; use fewer layers", MEMORY_MAX_BUFFERS);
    double needed = memory_total(memory), available = (double)device_free_bytes(device);
    if (memory->stack_total > available) return device_refuse_stack(device, &memory->stack, error);
    return needed <= available || refuse(device, needed, available, error);
}

// Buffers are separate allocations, so that sanitizers see the bounds of each.
bool memory_commit(Memory *memory, Queue *queue, Error *error) {
    Device *device = queue->device;
    double available = (double)device_free_bytes(device);
    device->most_planned =
        MAX(device->most_planned, (double)device->allocated + memory_total(memory));
    if (!memory_check(memory, device, error) ||
        !device_reserve_stack(device, &memory->stack, error))
        return false;

    memory->device = device;
    for (int i = 0; i < memory->count; i++) {
        Buffer *buffer = &memory->buffers[i];
        size_t bytes = (size_t)buffer->bytes;
        if (bytes > 0) {
            buffer->data = device->backend->allocate(bytes, false);
            if (!buffer->data) return refuse(device, memory_total(memory), available, error);
            device->allocated += (int64_t)bytes;
        }
        memcpy(buffer->slot, &buffer->data, sizeof buffer->data);
        if (buffer->zeroed) queue_zero(queue, buffer->data, bytes);
        if (buffer->initial && !queue_upload(queue, buffer->data, buffer->initial, bytes, error))
            return false;
    }
    return queue_wait(queue, error);
}

void memory_release(Memory *memory) {
    for (int i = 0; i < memory->count; i++) {
        Buffer *buffer = &memory->buffers[i];
        if (!buffer->data) continue;
        memory->device->backend->release(buffer->data, false);
        memory->device->allocated -= (int64_t)buffer->bytes;
    }
    memory->count = 0;
    memory->stack = (ThreadStack){0};
    memory->stack_total = 0;
}
