// Large libraries are loaded on first need, so that the binary starts on a machine without them.
#ifndef KERNELS_DEVICE_LIBRARY_H
#define KERNELS_DEVICE_LIBRARY_H

#include "base/error.h"

typedef struct {
    const char *name;
    void *slot; // the function pointer to fill
} LibrarySymbol;

// Loads the shared library called `file` and finds every symbol, or fails as bad input. It looks
// in the system's places, then in the CUDA toolkit, conda and NVIDIA's pip packages.
// Libraries stay loaded: their threads and exit handlers may outlive any one user.
void *library_open(const char *file, const LibrarySymbol *symbols, int count, Error *error);

// Loads `file` from the folder of an open library, if it is there. The library's own dlopen by name
// then finds it, even outside the system's search path.
void library_open_beside(void *library, const char *file);

#endif
