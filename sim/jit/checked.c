// Builds and runs the checked program, and turns the sanitizers' reports into messages.
#include "sim/jit/checked.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "sim/jit/checked/interface.h"
#include "sim/jit/compile.h"
#include "sim/jit/source.h"
#include "sim/jit/user.h"

extern const Embedded checked_sources[];

enum { MAX_TEXT_BYTES = 256 << 20 };

#define WARNINGS                                                                                   \
    "-S -O1 -fno-inline -fdiagnostics-color=never -Wuninitialized -Wsequence-point "               \
    "-Warray-bounds -Wempty-body -Wsizeof-pointer-memaccess -Wformat"
// These passes would give an unset variable the value of its other branch, before gcc warns of it.
#define GCC_WARNINGS                                                                               \
    WARNINGS " -Wmaybe-uninitialized -fno-tree-ccp -fno-tree-copy-prop -fno-tree-fre "             \
             "-fno-tree-dominator-opts"

// Unoptimised, so that every local variable is on the stack. Without -no-pie, older sanitizers fail
// at random under kernels that randomise addresses widely.
#define PLAIN "-O0 -gdwarf-4 -w -no-pie -pthread -D_GNU_SOURCE"
#define SANITIZED                                                                                  \
    PLAIN " -DHL_SANITIZED -fsanitize=address,undefined,float-cast-overflow "                      \
          "-fno-sanitize-recover=bounds,null,integer-divide-by-zero"
// gcc otherwise leaves the last array of a struct unchecked.
#define GCC_SANITIZED SANITIZED " -fsanitize=bounds-strict -fno-sanitize-recover=bounds-strict"

static Path file_in(const CheckedProgram *p, const char *name) {
    return path_join(p->folder.text, name);
}

static char *read_file(const CheckedProgram *p, const char *name, Error *error) {
    size_t size;
    return file_read(file_in(p, name).text, MAX_TEXT_BYTES, &size, error);
}

static int line_length(const char *text) { return (int)strcspn(text, "\n"); }

static const char *line_start(const char *log, const char *within) {
    while (within > log && within[-1] != '\n') within--;
    return within;
}

static const char *after(const char *log, const char *marker) {
    const char *found = strstr(log, marker);
    return found ? found + strlen(marker) : NULL;
}

static bool run_cc(const CheckedProgram *p, const char *flags, const char *input,
                   const char *output, bool links, Error *error) {
    Path from = file_in(p, input), to = file_in(p, output);
    Path runner = file_in(p, "sim/jit/checked/main.c");
    const char *ending[] = {from.text, "-o", to.text, links ? runner.text : NULL, "-lm", NULL};
    if (compile_run_cc(p->folder.text, flags, ending, file_in(p, "log").text, error) == 0)
        return true;
    char *log = read_file(p, "log", &(Error){0});
    const char *cause = log ? strstr(log, "error") : NULL;
    if (cause) {
        cause = line_start(log, cause);
        error_set(error, ERROR_RUNTIME, "%.*s", line_length(cause), cause);
        compile_tidy_message(error->message, p->folder.text);
    }
    free(log);
    return false;
}

// Writes checked.i. Any `main` in the user's source is renamed.
static bool preprocess(CheckedProgram *p, Error *error) {
    char *unit = unit_write_checked(user_source(p->env_config->user));
    bool ok = (unit || FAIL_RUNTIME(error, "out of memory")) &&
              compile_write_file(p->folder.text, "unit.c", unit, error);
    free(unit);
    for (const Embedded *file = checked_sources; ok && file->path; file++)
        ok = compile_write_file(p->folder.text, file->path, file->text, error);
    ok = ok && run_cc(p, "-E -Dmain=" UNIT_PREFIX "main", "unit.c", "unit.i", false, error) &&
         (p->preprocessed = read_file(p, "unit.i", error)) &&
         syntax_open(&p->syntax, p->preprocessed, error);
    Replacement file;
    if (!ok || !replacement_open(&file, file_in(p, "checked.i").text, error)) return false;
    syntax_write_checked(&p->syntax, file.stream);
    return replacement_finish(&file, false, error);
}

// Warnings are recognised by their option's name, which is the same in every locale.
static bool collect_warnings(CheckedProgram *p, bool clang, Error *error) {
    char *log = run_cc(p, clang ? WARNINGS : GCC_WARNINGS, "unit.c", "unit.s", false, error)
                    ? read_file(p, "log", error)
                    : NULL;
    for (char *rest = log, *line; (line = strsep(&rest, "\n"));) {
        if (!strstr(line, " [-W") || strstr(line, p->folder.text)) continue;
        compile_tidy_message(line, p->folder.text);
        if (!p->warning_count++) snprintf(p->warning, sizeof p->warning, "%s", line);
        if (!p->uninitialised[0] && strstr(line, "uninitialized]"))
            snprintf(p->uninitialised, sizeof p->uninitialised, "%s", line);
    }
    bool ok = log != NULL;
    free(log);
    return ok;
}

static bool write_options(const CheckedProgram *p, Error *error) {
    const Environment *e = user_registration(p->env_config->user)->environment;
    const char *options = p->env_config->options;
    Replacement file;
    if (!replacement_open(&file, file_in(p, "options").text, error)) return false;
    replacement_write(&file, options, e->options_size);
    for (const HlOption *row = e->options; row->name; row++) {
        const HlTable *table = (const HlTable *)(options + row->offset);
        if (row->type == HL_OPTION_TABLE && table->count)
            replacement_write(&file, table->values, sizeof(float) * (size_t)table->count);
    }
    return replacement_finish(&file, false, error);
}

// Returns the program's output, or NULL if it failed before it reached the environment.
static char *run_program(const CheckedProgram *p, CheckedPlan plan, int *status, Error *error) {
    Path program = file_in(p, "program"), options = file_in(p, "options");
    const int64_t numbers[] = {plan.instance_steps, plan.total_steps,
                               (int64_t)(1000 * plan.seconds) + 1, p->env_config->spec.time_limit,
                               plan.filling};
    char texts[COUNT_OF(numbers)][24];
    const char *words[COUNT_OF(numbers) + 3] = {program.text, options.text};
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        snprintf(texts[i], sizeof texts[i], "%lld", (long long)numbers[i]);
        words[i + 2] = texts[i];
    }
    if ((*status = process_run(words, file_in(p, "log").text)) < 0) {
        error_set(error, ERROR_RUNTIME, "cannot run %s: %s; set TMPDIR to a folder that allows it",
                  program.text, strerror(errno));
        return NULL;
    }
    char *log = read_file(p, "log", error);
    if (!log || strstr(log, HL_SAYS_STARTED)) return log;
    error_set(error, ERROR_RUNTIME, "it did not start: %.*s", line_length(log), log);
    free(log);
    return NULL;
}

static bool read_fields(CheckedProgram *p, const char *log, Error *error) {
    size_t count = 1;
    for (const char *at = log; (at = after(at, HL_SAYS_FIELD));) count++;
    if (!(p->fields = calloc(count, sizeof *p->fields)))
        return FAIL_RUNTIME(error, "out of memory");
    for (const char *at = log; (at = after(at, HL_SAYS_FIELD));) {
        CheckedField *field = &p->fields[p->field_count++];
        field->in_state = at[0] == 'S';
        const char *name = strchrnul(at, ' ') + 1;
        char *end = strchrnul(name, ' ');
        snprintf(field->name, sizeof field->name, "%.*s", (int)(end - name), name);
        field->offset = strtoull(end, &end, 10);
        field->size = strtoull(end, NULL, 10);
    }
    return true;
}

// A run of no steps shows that the program starts, and gives the fields.
static bool build(CheckedProgram *p, const char *flags, Error *error) {
    int status;
    char *log = run_cc(p, flags, "checked.i", "program", true, error)
                    ? run_program(p, (CheckedPlan){.seconds = 1}, &status, error)
                    : NULL;
    bool ok = log && read_fields(p, log, error);
    free(log);
    return ok;
}

bool checked_open(CheckedProgram *p, const EnvConfig *env_config, Error *error) {
    p->env_config = env_config;
    Path folder;
    if (!compile_make_folder(&folder, error)) return false;
    p->folder = folder;
    if (!preprocess(p, error) || !write_options(p, error)) return false;
    bool clang = strstr(p->preprocessed, "HlCompiledByClang") != NULL;
    if (!collect_warnings(p, clang, error)) return false;
    p->sanitized = build(p, clang ? SANITIZED : GCC_SANITIZED, error);
    return p->sanitized || build(p, PLAIN, error);
}

void checked_remove_files(CheckedProgram *p) {
    if (p->folder.text[0]) folder_remove(p->folder.text);
    p->folder.text[0] = '\0';
}

void checked_close(CheckedProgram *p) {
    checked_remove_files(p);
    syntax_close(&p->syntax);
    free(p->preprocessed);
    free(p->fields);
}

// The innermost call in the user's files, as "file:line: ", from the frames that follow `report`.
// Debugging information gives absolute paths, which become those of the compiler's messages again.
static Place find_place(const CheckedProgram *p, const char *report) {
    const Source *source = user_source(p->env_config->user);
    Place place = {""};
    for (const char *frame = report; (frame = after(frame, HL_SAYS_FRAME));) {
        Path file;
        snprintf(file.text, sizeof file.text, "%.*s", line_length(frame), frame);
        char *line = strrchr(file.text, ':');
        if (!line || strstr(file.text, p->folder.text)) continue;
        *line++ = '\0';
        const char *name = path_name(file.text);
        bool is_first = strcmp(name, path_name(source->path)) == 0;
        if (!is_first && !(strchr(name, '.') && strstr(source->text, name))) continue;
        snprintf(place.text, sizeof place.text, "%.490s:%.10s: ", is_first ? source->path : name,
                 line);
        break;
    }
    return place;
}

#define ABORTED "an assertion failed, or abort was called"
#define DIVIDED "a whole number is divided by zero"
#define CRASHED "the environment crashed; look for an index out of range, or an empty table"

// AddressSanitizer's names for what it finds outside the program's own buffers.
static const char *explain_error(const char *name) {
    static const char *const meanings[][2] = {
        {"stack-overflow", "the stack overflowed; look for a recursion that never ends"},
        {"stack-", "a local array is used out of bounds, or after its block has ended"},
        {"global-", "a global array is used out of bounds"},
        {"ABRT", ABORTED},
        {"FPE", DIVIDED},
        {"memcpy-param-overlap", "memcpy's ranges overlap; use memmove"}};
    for (int i = 0; i < COUNT_OF(meanings); i++)
        if (strncmp(name, meanings[i][0], strlen(meanings[i][0])) == 0) return meanings[i][1];
    return CRASHED;
}

static void describe(const CheckedProgram *p, const char *report, const char *words, char *text,
                     size_t size) {
    Place place = find_place(p, report);
    // UndefinedBehaviorSanitizer's own line has the place, even where frames have none.
    const char *kind = place.text[0] ? NULL : strstr(report, ": runtime error: ");
    if (kind && kind < words)
        snprintf(place.text, sizeof place.text, "%.*s: ", (int)(kind - report), report);
    snprintf(text, size, "%s%.*s", place.text, MIN(line_length(words), 350), words);
    compile_tidy_message(text, p->folder.text);
}

static void describe_fault(const CheckedProgram *p, const char *log, int status,
                           CheckedOutcome *outcome) {
    const char *own = after(log, HL_SAYS_FAULT), *address = after(log, "AddressSanitizer: ");
    const char *undefined = NULL;
    for (const char *at = log; (at = after(at, ": runtime error: "));) undefined = at;
    const char *words = own ? own : address ? explain_error(address) : undefined;
    if (!words)
        words = status == 128 + SIGFPE ? DIVIDED : status == 128 + SIGABRT ? ABORTED : CRASHED;
    const char *report = own         ? own
                         : address   ? address
                         : undefined ? line_start(log, undefined)
                                     : "";
    describe(p, report, words, outcome->fault, sizeof outcome->fault);
}

bool checked_run(const CheckedProgram *p, CheckedPlan plan, CheckedOutcome *outcome, Error *error) {
    *outcome = (CheckedOutcome){0};
    int status;
    char *log = run_program(p, plan, &status, error), *end;
    if (!log) return false;
    const char *done = after(log, HL_SAYS_DONE), *undefined = after(log, ": runtime error: ");
    if (done) {
        outcome->steps = strtoll(done, &end, 10);
        outcome->checksum = strtoull(end, NULL, 10);
        if (undefined)
            describe(p, line_start(log, undefined), undefined, outcome->undefined,
                     sizeof outcome->undefined);
    } else if (status) {
        describe_fault(p, log, status, outcome);
    }
    bool ok =
        done || status || FAIL_RUNTIME(error, "it ended early, for lack of memory or by exit");
    free(log);
    return ok;
}
