// cuDNN's calls, and the descriptors that everything in its graph API is made of.
#ifndef KERNELS_DEVICE_CUDNN_DESCRIPTORS_H
#define KERNELS_DEVICE_CUDNN_DESCRIPTORS_H

// Newer headers mark the handle's attributes as deprecated, but older libraries need them.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cudnn_graph.h>

#include "kernels/device/cudnn.h"

// From 9.8 on, cuDNN can plan from a GPU's properties, without the GPU.
#define CUDNN_PLANS_WITHOUT_GPU (CUDNN_VERSION >= 90800)

typedef cudnnBackendDescriptor_t Descriptor;

enum { MAX_DESCRIPTORS = 160 };

// Descriptors that are destroyed together. The first failure sticks, and later calls do nothing.
typedef struct {
    const Cudnn *cudnn;
    cudnnStatus_t status;
    int count;
    Descriptor each[MAX_DESCRIPTORS];
} Descriptors;

struct Cudnn {
    __typeof__(cudnnGetVersion) *version;
    __typeof__(cudnnGetErrorString) *status_text;
    __typeof__(cudnnCreate) *create_handle;
    __typeof__(cudnnDestroy) *destroy_handle;
    __typeof__(cudnnSetStream) *set_stream;
    __typeof__(cudnnBackendCreateDescriptor) *create;
    __typeof__(cudnnBackendDestroyDescriptor) *destroy;
    __typeof__(cudnnBackendSetAttribute) *set;
    __typeof__(cudnnBackendGetAttribute) *get;
    __typeof__(cudnnBackendFinalize) *finalize;
    __typeof__(cudnnBackendExecute) *execute;
    cudnnHandle_t handle;
    Descriptors absent; // if there is no handle: the absent GPU's properties
};

typedef struct {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    int64_t count; // 0 leaves it unset
    const void *values;
} Attribute;

// Creates an empty descriptor, for descriptor_read to fill.
Descriptor descriptor_create(Descriptors *all, cudnnBackendDescriptorType_t type);
// Creates a descriptor, sets its attributes and finalises it.
Descriptor descriptor_make(Descriptors *all, cudnnBackendDescriptorType_t type,
                           const Attribute *attributes, int count);
// Reads up to `most` values of an attribute, and returns how many it read.
int64_t descriptor_read(Descriptors *all, Descriptor descriptor, cudnnBackendAttributeName_t name,
                        cudnnBackendAttributeType_t type, int64_t most, void *values);
// Destroys all but the first `kept`, and forgets any failure.
void descriptors_trim(Descriptors *all, int kept);

#endif
