// Turns a crash in a user's code into a failure, in a program that asks for that.
#ifndef BASE_CRASH_H
#define BASE_CRASH_H

#include <signal.h>

#include "base/error.h"

// Catches SIGSEGV and related signals process-wide. Outside crash_guard they still kill it.
void crash_catch(void);

// Returns the signal that ended `body` early, or 0. After a signal, its resources are leaked.
int crash_guard(void (*body)(void *context), void *context);

// Always false. `file` is the user's C file, or NULL if there is none.
bool crash_fail(int signal, const char *file, Error *error);

// A thread needs an alternate signal stack to survive a stack overflow. Before it exits, it must
// pass the returned stack_t to sigaltstack.
enum { CRASH_STACK_BYTES = 1 << 16 };
stack_t crash_use_stack(void *stack);

#endif
