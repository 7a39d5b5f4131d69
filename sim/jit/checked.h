// The checked program: a user's source, compiled without the kernels but with the C compiler's
// warnings and sanitizers, and run in its own process. Only check-env uses it.
#ifndef SIM_JIT_CHECKED_H
#define SIM_JIT_CHECKED_H

#include "base/file.h"
#include "sim/env_config.h"
#include "sim/jit/syntax.h"

typedef struct {
    char name[64];
    size_t offset, size;
    bool in_state; // and otherwise in Options
} CheckedField;

// It starts as zeros, and can be closed at any stage.
typedef struct {
    const EnvConfig *env_config;
    Path folder;
    char *preprocessed;
    Syntax syntax;
    bool sanitized; // false where the compiler has no sanitizers, or they cannot start
    int warning_count;
    // The first warning, and the first about an unset variable.
    char warning[600], uninitialised[600];
    CheckedField *fields;
    int field_count;
} CheckedProgram;

typedef struct {
    int64_t instance_steps, total_steps;
    double seconds;  // of CPU time, after which it stops early
    uint8_t filling; // what a local variable holds until it is set
} CheckedPlan;

typedef struct {
    int64_t steps;
    uint64_t checksum;   // of the observations, masks, rewards, done flags and statistics
    char fault[900];     // what ended the run, with file and line; or empty
    char undefined[900]; // the first undefined arithmetic, which does not end the run; or empty
} CheckedOutcome;

// The environment must come from a user's file.
bool checked_open(CheckedProgram *program, const EnvConfig *env_config, Error *error);
// Afterwards the program cannot run, but its warnings and fields remain.
void checked_remove_files(CheckedProgram *program);
void checked_close(CheckedProgram *program);

// A bug in the environment goes into `outcome`, and is not a failure of this call.
bool checked_run(const CheckedProgram *program, CheckedPlan plan, CheckedOutcome *outcome,
                 Error *error);

#endif
