// An environment from a user's C file. The CPU's code is compiled as it opens, since its options
// and spaces are needed on the host. A GPU's kernels are compiled as a run asks for them.
#ifndef SIM_JIT_USER_H
#define SIM_JIT_USER_H

#include "sim/environment.h"
#include "sim/jit/unit.h"

typedef struct UserEnvironment UserEnvironment;

UserEnvironment *user_open(const char *path, Error *error);
void user_close(UserEnvironment *user); // takes NULL

// Its id is the file's name.
const Registration *user_registration(const UserEnvironment *user);
const Source *user_source(const UserEnvironment *user);

// False once the CPU's code has changed a variable that is global or static.
bool user_check_globals(const UserEnvironment *user, Error *error);

// Makes one of its kernels ready for the device. Those of the batched interface come together.
bool user_prepare(UserEnvironment *user, const Device *device, const Kernel *kernel, Error *error);

// What the compiler knows of the stack of that kernel, and of those that come with it, on GPUs of
// this name and capability. `bytes` counts each recursive function once.
bool user_static_stack(UserEnvironment *user, const Kernel *kernel, const char *gpu_name,
                       int capability, ThreadStack *stack, Error *error);
// Where stack.c keeps its measurement. It starts as 0.
int64_t *user_cpu_stack_bytes(UserEnvironment *user);

// Compiles every kind of kernel for GPUs of this name and capability, and needs none of them.
bool user_compile_for(const UserEnvironment *user, int32_t inputs, const char *gpu_name,
                      int capability, Error *error);

#endif
