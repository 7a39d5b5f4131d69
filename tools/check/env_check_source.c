// The checks that run the sanitizer build of a user's source, and report faults by line.
#include <string.h>

#include "sim/jit/unit.h"
#include "sim/jit/user.h"
#include "tools/check/env_check.h"

// 0x41414141 is about 12 as a float, which shows in a sum or a product and overflows neither.
enum { FIRST_FILLING = 0, SECOND_FILLING = 0x41 };

static CheckResult report_fault(EnvCheck *x, const char *fault, const char *cause, Error *note) {
    x->unsafe = true;
    return NOTE(note, CHECK_FAILED, "%s%s%s", fault, cause[0] ? "; " : "", cause);
}

// Plays twice, with different bytes in the uninitialised local variables.
static CheckResult play_checked(EnvCheck *x, Error *note) {
    const CheckedProgram *program = &x->program;
    CheckedPlan plan = {x->steps, x->steps * CHECKED_ENVS, x->seconds / 4, FIRST_FILLING};
    CheckedOutcome first, second, again;
    if (!checked_run(program, plan, &first, note)) return CHECK_SKIPPED;
    if (first.fault[0]) return report_fault(x, first.fault, "", note);
    if (!first.steps) return NOTE(note, CHECK_SKIPPED, "no step ended in time; raise --seconds");

    plan = (CheckedPlan){x->steps, first.steps, x->seconds, SECOND_FILLING};
    if (!checked_run(program, plan, &second, note)) return CHECK_SKIPPED;
    const char *unset = program->uninitialised[0]
                            ? program->uninitialised
                            : "give every local variable and array a value where it is declared";
    if (second.fault[0]) return report_fault(x, second.fault, unset, note);
    if (second.steps == first.steps && second.checksum != first.checksum) {
        // Results that differ in any case are for the check `repeats` to report.
        if (!checked_run(program, plan, &again, note)) return CHECK_SKIPPED;
        if (again.checksum == second.checksum)
            return report_fault(x,
                                x->env_config->environment->kernels.scratch
                                    ? "the results depend on a local variable, or on scratch "
                                      "memory, that is not set"
                                    : "the results depend on a local variable that is not set",
                                unset, note);
    }
    if (first.undefined[0])
        return NOTE(note, CHECK_WARNED, "%s; C leaves the result undefined, and a GPU's may differ",
                    first.undefined);
    if (!program->sanitized)
        return NOTE(note, CHECK_SKIPPED,
                    "the C compiler has no sanitizers that work here, so indices went unchecked; "
                    "install libasan and libubsan for gcc, or compiler-rt for clang");
    return NOTE(note, CHECK_PASSED,
                "no bad index, unset variable or undefined arithmetic in %lld steps",
                (long long)first.steps);
}

// The files are removed at once, since a crash in a later check would leave them behind.
CheckResult check_sanitizers(EnvCheck *x, Error *note) {
    if (!x->env_config->user) return NOTE(note, CHECK_SKIPPED, "it is built in");
    x->compiled = checked_open(&x->program, x->env_config, note);
    if (!x->compiled) error_prefix(note, "the checked program cannot be used");
    CheckResult result = x->compiled ? play_checked(x, note) : CHECK_SKIPPED;
    checked_remove_files(&x->program);
    return result;
}

static CheckResult skip(const EnvCheck *x, Error *note) {
    return NOTE(note, CHECK_SKIPPED, "%s",
                x->env_config->user ? "it needs the program of the check 'sanitizers'"
                                    : "it is built in");
}

CheckResult check_warnings(EnvCheck *x, Error *note) {
    const CheckedProgram *program = &x->program;
    if (!x->compiled) return skip(x, note);
    if (!program->warning_count) return NOTE(note, CHECK_PASSED, "the C compiler has none");
    if (program->warning_count == 1) return NOTE(note, CHECK_WARNED, "%s", program->warning);
    return NOTE(note, CHECK_WARNED, "%s, and %d more", program->warning,
                program->warning_count - 1);
}

CheckResult check_draws(EnvCheck *x, Error *note) {
    Place place;
    if (!x->compiled) return skip(x, note);
    if (!syntax_find_unordered_draws(&x->program.syntax, &place))
        return NOTE(note, CHECK_PASSED, "random draws come in a fixed order");
    return NOTE(note, CHECK_FAILED,
                "%s: two random draws in one expression, whose order differs between compilers; "
                "give each its own statement",
                place.text);
}

static bool has_value(const EnvConfig *env_config, const CheckedField *field) {
    for (const HlOption *row = user_registration(env_config->user)->environment->options; row->name;
         row++)
        if (row->type != HL_OPTION_TREE && row->type != HL_OPTION_FIXED &&
            row->offset - field->offset < field->size)
            return true;
    // describe may have filled it, through a cast.
    for (size_t byte = field->offset; byte < field->offset + field->size; byte++)
        if (((const char *)env_config->options)[byte]) return true;
    return false;
}

const char *env_check_field_name(const CheckedField *field) {
    size_t prefix = strlen(UNIT_PREFIX);
    return field->name + (strncmp(field->name, UNIT_PREFIX, prefix) == 0 ? prefix : 0);
}

CheckResult check_options(EnvCheck *x, Error *note) {
    const CheckedProgram *program = &x->program;
    if (!x->compiled) return skip(x, note);
    for (const CheckedField *f = program->fields; f < program->fields + program->field_count; f++) {
        Place place;
        if (!f->in_state && !has_value(x->env_config, f) &&
            syntax_find_option_read(&program->syntax, f->name, &place))
            return NOTE(note, CHECK_FAILED,
                        "%s: Options.%s is read, but is always 0; give it a row in HL_OPTIONS",
                        place.text, env_check_field_name(f));
    }
    return NOTE(note, CHECK_PASSED, "every field that is read has a row in HL_OPTIONS");
}
