// GPU code that is compiled and loaded while the program runs.
#ifndef KERNELS_DEVICE_MODULE_H
#define KERNELS_DEVICE_MODULE_H

#include "kernels/device/device.h"

// Allocated bytes, which the holder frees.
typedef struct {
    char *data;
    size_t size;
} Blob;

// Returns NVRTC's version, such as 130 for 13.0, or 0 on failure. NVRTC needs no GPU.
int nvrtc_version(Error *error);
// Compiles for GPUs of that capability. Unqualified functions and variables are device code.
// `image` receives loadable code, and `ptx` its PTX. A failure may set `log` as well as `error`.
bool nvrtc_compile(const char *source, const char *const *include_folders, int folder_count,
                   int capability, Blob *image, Blob *ptx, Blob *log, Error *error);

// No module function may be called while recording a graph. An image must outlive its module.
void *module_load(const Device *device, const Blob *image, Error *error);
// Sets kernel->gpu.
bool module_find(const Device *device, void *module, Kernel *kernel, Error *error);
void module_unload(const Backend *backend, void *module);

#endif
