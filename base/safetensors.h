// The safetensors format, with a CRC-32 of header and data under the metadata key "checksum".
#ifndef BASE_SAFETENSORS_H
#define BASE_SAFETENSORS_H

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

typedef enum { TENSOR_U8, TENSOR_I32, TENSOR_I64, TENSOR_F32, TENSOR_F64 } TensorType;

enum { TENSOR_MAX_RANK = 4 };

typedef struct {
    char name[96];
    TensorType type;
    int rank;
    int64_t shape[TENSOR_MAX_RANK];
    void *data; // borrowed
} Tensor;

int64_t tensor_type_size(TensorType type);
int64_t tensor_bytes(const Tensor *tensor);

// Replaces the file atomically and durably. `metadata` maps names to strings.
// Equal arguments give equal files.
bool safetensors_write(const char *path, const Tensor *tensors, int count, const json_t *metadata,
                       Error *error);

typedef struct Safetensors Safetensors;

// Refuses a damaged file by name, as bad input. The checksum is verified where there is one.
Safetensors *safetensors_open(const char *path, Error *error);
void safetensors_close(Safetensors *file); // takes NULL

// NULL if there is no such key.
const char *safetensors_metadata(const Safetensors *file, const char *key);
bool safetensors_has(const Safetensors *file, const char *name);
// The name of a tensor in the file that is none of these, or NULL.
const char *safetensors_other(const Safetensors *file, const Tensor *tensors, int count);

// Copies the tensor called wanted->name into wanted->data. A missing tensor, another type or
// another shape is bad input; the message names the file, the tensor and both shapes.
bool safetensors_read(const Safetensors *file, const Tensor *wanted, Error *error);

// The name of the first of these fp32 or fp64 tensors that holds NaN or infinity, or NULL.
const char *tensors_find_non_finite(const Tensor *tensors, int count);

#endif
