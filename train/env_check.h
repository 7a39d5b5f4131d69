// Looks for the faults that environments have in practice, for `hotloop check-env`.
#ifndef TRAIN_ENV_CHECK_H
#define TRAIN_ENV_CHECK_H

#include "sim/user/checked.h"
#include "sim/walk.h"
#include "train/self_check.h"

typedef struct {
    const char *id;
    const json_t *options;
    const Task *task;
    Device *cpu, *gpu; // the second may be NULL
    int64_t steps;     // of each environment, in a check that does not run out of time
    double seconds;    // after which a check settles for what it has seen
    double steps_per_second;
    CheckedProgram program; // the first check opens it, and the caller closes it
    bool compiled;          // that program
    bool unsafe; // a fault was found that would crash or mislead a check that runs the environment
} Examination;

typedef struct {
    const char *name;
    // Leaves what it found in `note`.
    CheckResult (*run)(Examination *, Error *note);
    bool compiles;   // which may take long
    bool for_games;  // and left out for the rest
    bool only_reads; // the source, and does not run it
} EnvCheck;

// Ends with zeros.
extern const EnvCheck env_checks[];

// For the checks themselves. Those in env_check_twins.c hold one batch against another.
enum { EXAMINED_ENVS = 64 };
// Ends an episode that is over, looks, and takes a step with random actions. It fails on a mask
// that leaves none.
bool examination_advance(Walk *walk, Error *note);
CheckResult check_reset(Examination *, Error *note);
CheckResult check_repeats(Examination *, Error *note);
CheckResult check_gpu_results(Examination *, Error *note);
CheckResult check_game(Examination *, Error *note); // in env_check_game.c
// In env_check_source.c.
CheckResult check_sanitizers(Examination *, Error *note);
CheckResult check_warnings(Examination *, Error *note);
CheckResult check_draws(Examination *, Error *note);
CheckResult check_options(Examination *, Error *note);
const char *examination_field_name(const CheckedField *field); // as the user spells it

#endif
