// From a user's source to code for this CPU or for a GPU, through the cache.
#ifndef SIM_USER_COMPILE_H
#define SIM_USER_COMPILE_H

#include "kernels/device/module.h"
#include "sim/user/unit.h"

// All zeros for this CPU.
typedef struct {
    const char *gpu_part; // as unit_write takes it
    const char *gpu_name;
    int capability;
} Target;

// Gives a shared library, or an image for module_load. With `afresh` the cache is only written.
// A fault in the source is bad input, with the compiler's words as the message.
bool compile_source(const Source *source, Target target, bool afresh, Blob *code, Error *error);

// Of such an image, with each recursive function counted once.
ThreadStack compiled_stack(Blob image);

#endif
