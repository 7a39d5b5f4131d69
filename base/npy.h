// NumPy's .npy format.
#ifndef BASE_NPY_H
#define BASE_NPY_H

#include "base/safetensors.h"
#include "hotloop/core.h"

// Replaces the file atomically. The tensor's name is not used.
bool npy_write(const char *path, const Tensor *tensor, bool durable, Error *error);

enum { NPY_MAX_COUNT = 1 << 28 };

// An array of any plain type of number and any order, as finite floats in rows. The caller frees
// them. A row is all that lies at one index of the first axis. Whole numbers must stay exact.
bool npy_read(const char *path, HlTable *table, Error *error);

// Whether this is a whole number, such as a time or an id, that fp32 would change. From 2^64 up it
// is false: no integer type is that wide, and every double there is whole.
bool fp32_rounds_whole(long double number);

#endif
