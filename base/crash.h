// Turns a crash in a user's code into a failure, in a program that asks for that.
#ifndef BASE_CRASH_H
#define BASE_CRASH_H

#include <signal.h>

#include "base/error.h"

// Handles SIGSEGV and its kin for the whole process. Outside crash_guard they kill it as before.
void crash_catch(void);

// Gives the signal that ended `body` early, or 0. Whatever `body` held is then lost.
int crash_guard(void (*body)(void *context), void *context);

// Always false. `file` is the user's C file, or NULL if there is none.
bool crash_fail(int signal, const char *file, Error *error);

// A thread needs a second stack to survive the overflow of its own. One that ends must first give
// the result to sigaltstack.
enum { CRASH_STACK_BYTES = 1 << 16 };
stack_t crash_use_stack(void *stack);

#endif
