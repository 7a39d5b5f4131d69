// Looks for the faults that environments have in practice, for `hotloop check-env`.
#ifndef TOOLS_CHECK_ENV_CHECK_H
#define TOOLS_CHECK_ENV_CHECK_H

#include "sim/host_stepper.h"
#include "sim/jit/checked.h"
#include "tools/check/self_check.h"

typedef struct {
    const char *id;
    const json_t *options;
    const EnvConfig *env_config;
    Device *cpu, *gpu; // gpu may be NULL
    int64_t steps;     // of each environment, in a check that does not run out of time
    double seconds;    // after which a check stops and reports what it has seen
    double steps_per_second;
    CheckedProgram program; // the first check opens it, and the caller closes it
    bool compiled;          // `program` has been built
    bool unsafe; // a fault was found that would crash or mislead a check that runs the environment
} EnvCheck;

typedef struct {
    const char *name;
    // Leaves what it found in `note`.
    CheckResult (*run)(EnvCheck *, Error *note);
    bool compiles;   // it runs a compiler, which may take long
    bool for_games;  // it applies only to two-player games
    bool only_reads; // it reads the source, and does not run it
} EnvCheckStep;

// Ends with zeros.
extern const EnvCheckStep env_checks[];

// For the checks themselves. Those in env_check_pairs.c compare two batches.
enum { CHECKED_ENVS = 64 };
// Resets finished episodes, observes, and takes a step with random actions. It fails if a mask
// leaves no legal action.
bool env_check_advance(HostStepper *stepper, Error *note);
CheckResult check_reset(EnvCheck *, Error *note);
CheckResult check_repeats(EnvCheck *, Error *note);
CheckResult check_gpu_results(EnvCheck *, Error *note);
CheckResult check_game(EnvCheck *, Error *note); // in env_check_game.c
// In env_check_source.c.
CheckResult check_sanitizers(EnvCheck *, Error *note);
CheckResult check_warnings(EnvCheck *, Error *note);
CheckResult check_draws(EnvCheck *, Error *note);
CheckResult check_options(EnvCheck *, Error *note);
const char *env_check_field_name(const CheckedField *field); // as the user spells it

#endif
