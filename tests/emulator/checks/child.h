// Runs part of a test in a child process, because the emulator aborts on a fault.
#ifndef TESTS_EMULATOR_CHECKS_CHILD_H
#define TESTS_EMULATOR_CHECKS_CHILD_H

#include <stdlib.h>

#include "tests/support/harness.h"

// A child reads the settings afresh, unless its parent has called the emulator.
#define SET(name, value) setenv("HOTLOOP_EMULATOR_" name, value, 1)

typedef struct {
    int status;         // from wait
    char errors[16384]; // the start of what it printed
} Child;

// True in the child, which then calls child_exit. False in the parent, once the child has ended.
bool child_start(Child *child);
_Noreturn void child_exit(const Test *t);

// Each takes an expression for the child to evaluate.
#define CHECK_PASSES(...)                                                                          \
    do {                                                                                           \
        Child child;                                                                               \
        if (child_start(&child)) (void)(__VA_ARGS__), child_exit(t);                               \
        CHECK_THAT(child.status == 0, "%s failed: %s", #__VA_ARGS__, child.errors);                \
    } while (0)

#define CHECK_CAUGHT(text, ...)                                                                    \
    do {                                                                                           \
        Child child;                                                                               \
        if (child_start(&child)) (void)(__VA_ARGS__), child_exit(t);                               \
        CHECK_THAT(child.status != 0 && strstr(child.errors, text),                                \
                   "%s should report '%s', not '%s'", #__VA_ARGS__, text, child.errors);           \
    } while (0)

#endif
