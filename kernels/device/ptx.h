// The stack that kernels need, from the call graph in their PTX. A cubin does not show recursion:
// it gives a kernel's stack as if the recursive functions took none.
#ifndef KERNELS_DEVICE_PTX_H
#define KERNELS_DEVICE_PTX_H

#include "kernels/device/device.h"

// Finds the most local memory along any chain of calls, not counting spilled registers, and names a
// recursive function if there is one. `bytes` leaves out the kernels in `uncounted`, which ends
// with NULL. A call through a pointer may reach any function whose address is taken.
bool ptx_stack(const char *ptx, const char *const *uncounted, ThreadStack *stack, Error *error);

#endif
