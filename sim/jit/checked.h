// The checked program: a user's source, compiled apart from training's code with the C compiler's
// warnings and sanitizers, and run in a process of its own. Only check-env uses it.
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
    char warning[600], uninitialised[600]; // the compiler's first, and its first of that kind
    CheckedField *fields;
    int field_count;
} CheckedProgram;

typedef struct {
    int64_t instance_steps, total_steps;
    double seconds;  // of the processor's time, after which it stops early
    uint8_t filling; // what a local variable holds until it is set
} CheckedPlan;

typedef struct {
    int64_t steps;
    uint64_t checksum;   // of the observations, masks, rewards, endings and statistics
    char fault[900];     // that ended the run, with its place; or empty
    char undefined[900]; // the first undefined arithmetic, after which it went on; or empty
} CheckedOutcome;

// The task is a user's.
bool checked_open(CheckedProgram *program, const EnvConfig *env_config, Error *error);
// After this it cannot run, but what it has found stays.
void checked_remove_files(CheckedProgram *program);
void checked_close(CheckedProgram *program);

// A fault of the environment's is an outcome, and no failure.
bool checked_run(const CheckedProgram *program, CheckedPlan plan, CheckedOutcome *outcome,
                 Error *error);

#endif
