// Checks a device against the CPU's plain loops, for `hotloop doctor`.
#ifndef TOOLS_CHECK_SELF_CHECK_H
#define TOOLS_CHECK_SELF_CHECK_H

#include "kernels/device/device.h"

// The last is a failure that is bad input.
typedef enum {
    CHECK_PASSED,
    CHECK_SKIPPED,
    CHECK_WARNED,
    CHECK_FAILED,
    CHECK_BAD_INPUT
} CheckResult;

typedef struct {
    const char *name;
    // Leaves what it found, or why it was skipped or failed, in `note`.
    CheckResult (*run)(Device *device, Device *cpu, Error *note);
} SelfCheck;

// Ends with zeros.
extern const SelfCheck self_checks[];

// For the checks themselves.
#define NOTE(note, result, ...) (error_set(note, ERROR_NONE, __VA_ARGS__), result)
CheckResult check_evolution(Device *device, Device *cpu, Error *note);

#endif
