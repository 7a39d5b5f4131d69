// GPU code that is compiled and loaded while the program runs.
#ifndef KERNELS_DEVICE_MODULE_H
#define KERNELS_DEVICE_MODULE_H

#include "kernels/device/device.h"

// Bytes that their holder frees.
typedef struct {
    char *data;
    size_t size;
} Blob;

// Both need NVRTC, and no GPU. The first gives its version, such as 130 for 13.0, or else 0.
int nvrtc_version(Error *error);
// For GPUs of that capability. Functions and variables without a qualifier are the device's.
// `ptx` is the text that the image was made from. A failure may set `log` as well.
bool nvrtc_compile(const char *source, const char *const *include_folders, int folder_count,
                   int capability, Blob *image, Blob *ptx, Blob *log, Error *error);

// None may be called during a recording. An image must outlast its module.
void *module_load(const Device *device, const Blob *image, Error *error);
// Sets kernel->gpu.
bool module_find(const Device *device, void *module, Kernel *kernel, Error *error);
void module_unload(const Backend *backend, void *module);

#endif
