// The stack that a user's environment needs on a GPU. The compiler bounds it unless the file has
// recursion. Then it is estimated from the stack that random play uses on the CPU.
#ifndef SIM_JIT_STACK_H
#define SIM_JIT_STACK_H

#include "sim/env_config.h"

// For one of the environment's kernels; NULL means a batch's kernels. It needs NVRTC and no GPU. A
// stack that no GPU can give is bad input.
bool stack_needed(const EnvConfig *env_config, const Kernel *kernel, const char *gpu_name,
                  int capability, ThreadStack *stack, Error *error);

// The most bytes of stack that random play takes on the CPU, or -1 with an error.
int64_t stack_used_on_cpu(const EnvConfig *env_config, Error *error);

#endif
