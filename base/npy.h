// NumPy's .npy format.
#ifndef BASE_NPY_H
#define BASE_NPY_H

#include "base/safetensors.h"

// Replaces the file atomically. The tensor's name is not used.
bool npy_write(const char *path, const Tensor *tensor, Error *error);

#endif
