// Loading cuDNN, and its descriptors.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "kernels/device/cudnn_descriptors.h"
#include "kernels/device/library.h"

// Loads libcudnn_graph directly: libcudnn.so only forwards to it, and exits if it is not found.
static Cudnn *load(Error *error) {
    Cudnn *cudnn = calloc(1, sizeof *cudnn);
    if (!cudnn) {
        error_set(error, ERROR_RUNTIME, "out of memory");
        return NULL;
    }
    const LibrarySymbol symbols[] = {{"cudnnGetVersion", &cudnn->version},
                                     {"cudnnGetErrorString", &cudnn->status_text},
                                     {"cudnnCreate", &cudnn->create_handle},
                                     {"cudnnDestroy", &cudnn->destroy_handle},
                                     {"cudnnSetStream", &cudnn->set_stream},
                                     {"cudnnBackendCreateDescriptor", &cudnn->create},
                                     {"cudnnBackendDestroyDescriptor", &cudnn->destroy},
                                     {"cudnnBackendSetAttribute", &cudnn->set},
                                     {"cudnnBackendGetAttribute", &cudnn->get},
                                     {"cudnnBackendFinalize", &cudnn->finalize},
                                     {"cudnnBackendExecute", &cudnn->execute}};
    void *library = library_open("libcudnn_graph.so.9", symbols, COUNT_OF(symbols), error);
    if (!library) {
        free(cudnn);
        return NULL;
    }
    // cuDNN loads these by name later. Load them now from its own folder, so that versions match.
    library_open_beside(library, "libcudnn_engines_precompiled.so.9");
    library_open_beside(library, "libcudnn_engines_runtime_compiled.so.9");
    library_open_beside(library, "libcudnn_heuristic.so.9");
    cudnn->absent.cudnn = cudnn;
    return cudnn;
}

static Cudnn *started(Cudnn *cudnn, cudnnStatus_t status, Error *error) {
    if (status == CUDNN_STATUS_SUCCESS) return cudnn;
    error_set(error, ERROR_RUNTIME, "cuDNN did not start: %s", cudnn->status_text(status));
    cudnn_close(cudnn);
    return NULL;
}

Cudnn *cudnn_open(Queue *queue, char name[32], Error *error) {
    Cudnn *cudnn = load(error);
    if (!cudnn) return NULL;
    unsigned version = (unsigned)cudnn->version();
    snprintf(name, 32, "cuDNN %u.%u.%u", version / 10000, version / 100 % 100, version % 100);
    cudnnStatus_t status = cudnn->create_handle(&cudnn->handle);
    if (status == CUDNN_STATUS_SUCCESS) status = cudnn->set_stream(cudnn->handle, queue->stream);
    else cudnn->handle = NULL;
    return started(cudnn, status, error);
}

Cudnn *cudnn_open_absent(const char *properties, Error *error) {
#if CUDNN_PLANS_WITHOUT_GPU
    Cudnn *cudnn = load(error);
    if (!cudnn) return NULL;
    const Attribute json = {CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                            (int64_t)strlen(properties) + 1, properties};
    descriptor_make(&cudnn->absent, CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &json, 1);
    return started(cudnn, cudnn->absent.status, error);
#else
    (void)properties;
    error_set(error, ERROR_INPUT, "before version 9.8, cuDNN plans only for a GPU that is there");
    return NULL;
#endif
}

void cudnn_close(Cudnn *cudnn) {
    if (!cudnn) return;
    descriptors_trim(&cudnn->absent, 0);
    if (cudnn->handle) cudnn->destroy_handle(cudnn->handle);
    free(cudnn);
}

Descriptor descriptor_create(Descriptors *all, cudnnBackendDescriptorType_t type) {
    if (!all->status && all->count == MAX_DESCRIPTORS) all->status = CUDNN_STATUS_INTERNAL_ERROR;
    if (!all->status) all->status = all->cudnn->create(type, &all->each[all->count]);
    return all->status ? NULL : all->each[all->count++];
}

Descriptor descriptor_make(Descriptors *all, cudnnBackendDescriptorType_t type,
                           const Attribute *attributes, int count) {
    Descriptor descriptor = descriptor_create(all, type);
    for (const Attribute *a = attributes; a < attributes + count && !all->status; a++)
        if (a->count > 0)
            all->status = all->cudnn->set(descriptor, a->name, a->type, a->count, a->values);
    if (!all->status) all->status = all->cudnn->finalize(descriptor);
    return descriptor;
}

int64_t descriptor_read(Descriptors *all, Descriptor descriptor, cudnnBackendAttributeName_t name,
                        cudnnBackendAttributeType_t type, int64_t most, void *values) {
    int64_t count = 0;
    if (!all->status) all->status = all->cudnn->get(descriptor, name, type, most, &count, values);
    return all->status ? 0 : MIN(count, most);
}

void descriptors_trim(Descriptors *all, int kept) {
    while (all->count > kept) all->cudnn->destroy(all->each[--all->count]);
    all->status = CUDNN_STATUS_SUCCESS;
}
