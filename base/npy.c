#include "base/npy.h"

#include "base/common.h"
#include "base/file.h"

// Version 1.0: a signature, the header's length, and a Python dict padded to align the data.
bool npy_write(const char *path, const Tensor *tensor, bool durable, Error *error) {
    static const char signature[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};
    static const char *const type_names[] = {[TENSOR_U8] = "|u1",
                                             [TENSOR_I32] = "<i4",
                                             [TENSOR_I64] = "<i8",
                                             [TENSOR_F32] = "<f4",
                                             [TENSOR_F64] = "<f8"};
    char header[256];
    int used = snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                        type_names[tensor->type]);
    for (int axis = 0; axis < tensor->rank; axis++)
        used +=
            snprintf(header + used, sizeof header - used, "%lld,", (long long)tensor->shape[axis]);
    int before = sizeof signature + sizeof(uint16_t);
    uint16_t length = (uint16_t)(ROUND_UP(before + used + (int)sizeof ")}", 64) - before);
    snprintf(header + used, sizeof header - used, "%-*s\n", length - used - 1, ")}");

    Replacement file;
    if (!replacement_open(&file, path, error)) return false;
    replacement_write(&file, signature, sizeof signature);
    replacement_write(&file, &length, sizeof length);
    replacement_write(&file, header, length);
    replacement_write(&file, tensor->data, tensor_bytes(tensor));
    return replacement_finish(&file, durable, error);
}
