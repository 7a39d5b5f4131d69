// What a compiler is given: a user's source, and then hotloop's kernels for it.
#ifndef SIM_JIT_UNIT_H
#define SIM_JIT_UNIT_H

#include "base/error.h"
#include "sim/jit/scan.h"

// Goes before those of the user's names that might meet one of ours, or one of CUDA's.
#define UNIT_PREFIX "hl_user_"

typedef struct {
    const char *path, *text; // as the user gave it, and from source_read
    Names names;
} Source;

// `gpu_part` holds the #defines that choose some GPU kernels, or is NULL for all of the CPU's.
// The caller frees the text, which is NULL if there is no memory.
char *unit_write(const Source *source, const char *gpu_part);
// The same for the checked program (checked.h), which has no kernels.
char *unit_write_checked(const Source *source);

// False if the source seems to lack something that the contract asks for.
bool unit_check_contract(const Source *source, Error *error);
// False if it has a function of the contract without the macro that asks for it.
bool unit_check_macros(const Source *source, Error *error);

#endif
