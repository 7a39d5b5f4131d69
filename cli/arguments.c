#include <stdio.h>
#include <string.h>

#include "base/common.h"
#include "base/config.h"
#include "base/file.h"
#include "base/options.h"
#include "base/text.h"
#include "cli/cli.h"
#include "train/algorithm.h"

static const Flag shared_flags[] = {
    {"--json", NULL, "Print the result as JSON"},
    {"--help", NULL, "Show this"},
    {"--device", "DEVICE", "auto (the default), cpu, cuda or cuda:N"},
    {"--threads", "N", "CPU threads (default: every core); no result depends on it"},
    {"--trust", NULL, "Run the C code in a folder from elsewhere, and remember it"}};

// The command's flags in order, then NULL.
static const Flag *flag_at(const Command *command, int index) {
    int own = 0;
    while (command->flags[own].name) own++;
    if (index < own) return &command->flags[index];
    return index - own < (command->computes ? COUNT_OF(shared_flags) : 2)
               ? &shared_flags[index - own]
               : NULL;
}

static const Flag *find_flag(const Command *command, const char *word, Error *error) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    Suggestion suggestion = {.typed = name};
    const Flag *flag;
    for (int i = 0; (flag = flag_at(command, i)); i++) {
        if (strcmp(flag->name, strcmp(name, "-h") == 0 ? "--help" : name) == 0) break;
        if (flag->help) suggestion_offer(&suggestion, flag->name);
    }
    if (flag && flag->help) return flag;
    if (flag) error_set(error, ERROR_INPUT, "%s is not supported by this version", name);
    else if (suggestion.best)
        error_set(error, ERROR_INPUT, "unknown flag %s%s", name, suggestion_text(&suggestion).text);
    else
        error_set(error, ERROR_INPUT, "unknown flag %s; %ssee `hotloop %s --help`", name,
                  command->takes_assignments ? "settings are written KEY=VALUE, without dashes; "
                                             : "",
                  command->name);
    return NULL;
}

// Moves *next past the flag's value if that is a word of its own.
static bool take_flag(Arguments *a, const char *word, char **words, int count, int *next,
                      Error *error) {
    const Flag *flag = find_flag(a->command, word, error);
    if (!flag) return false;
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    if (value && !flag->value) return FAIL_INPUT(error, "%s takes no value", flag->name);
    if (flag->value && !value && *next < count && strncmp(words[*next], "--", 2) != 0)
        value = words[(*next)++];
    if (flag->value && (!value || !value[0]))
        return FAIL_INPUT(error, "%s needs a value: %s %s", flag->name, flag->name, flag->value);
    a->flags[a->flag_count] = flag->name;
    a->values[a->flag_count++] = value ? value : "";
    return true;
}

// A path may have '=' in it, as the folders of a sweep do. No key has a '/'.
static bool is_assignment(const Arguments *a, const char *word) {
    bool first = a->operand_count + a->assignments.count == 0;
    return a->command->takes_assignments && word[strcspn(word, "=/")] == '=' &&
           !(first && file_exists(word) && !folder_exists(word));
}

static bool is_dashed_setting(const Arguments *a, const char *word) {
    char key[64];
    snprintf(key, sizeof key, "%.*s", (int)strcspn(word, "="), word);
    if (!a->command->takes_assignments || strncmp(word, "--", 2) != 0 || !strchr(word, '='))
        return false;
    for (int i = 0; algorithms[i]; i++)
        if (algorithms[i]->config->dashed && options_have(algorithms[i]->config->options, key + 2))
            return true;
    return false;
}

bool arguments_parse(Arguments *a, char **words, int count, Error *error) {
    const Command *command = a->command;
    a->assignments.items = a->assigned;
    if (count > MAX_WORDS - 8)
        return FAIL_INPUT(error, "more than %d arguments; put settings in a file", MAX_WORDS - 8);
    for (int next = 0; next < count;) {
        const char *word = words[next++];
        if (is_dashed_setting(a, word)) {
            a->assigned[a->assignments.count++] = word + 2;
        } else if (word[0] == '-' && word[1]) {
            if (!take_flag(a, word, words, count, &next, error)) return false;
        } else if (is_assignment(a, word)) {
            a->assigned[a->assignments.count++] = word;
        } else {
            a->operands[a->operand_count++] = word;
        }
    }
    if (flag_text(a, "--help")) return true;
    // If an operand is missing, the first word that looked like KEY=VALUE is taken as it.
    if (a->operand_count < command->min_operands && a->assignments.count > 0) {
        a->operands[a->operand_count++] = *a->assignments.items++;
        a->assignments.count--;
    }
    if (a->operand_count > command->max_operands)
        return FAIL_INPUT(error, "unexpected argument '%.200s'%s\nusage: hotloop %s %s",
                          a->operands[command->max_operands],
                          command->takes_assignments ? "; a setting is KEY=VALUE, with no spaces"
                                                     : "",
                          command->name, command->usage);
    return a->operand_count >= command->min_operands ||
           FAIL_INPUT(error, "an argument is missing\nusage: hotloop %s %s", command->name,
                      command->usage);
}

void arguments_print_help(const Command *command) {
    printf("usage: hotloop %s %s\n\n%s.\n\n", command->name, command->usage, command->summary);
    const Flag *flag;
    for (int i = 0; (flag = flag_at(command, i)); i++) {
        char form[64];
        snprintf(form, sizeof form, "%s %s", flag->name, flag->value ? flag->value : "");
        if (flag->help) printf("  %-18s %s\n", form, flag->help);
    }
}

const char *flag_text(const Arguments *a, const char *name) {
    for (int i = a->flag_count - 1; i >= 0; i--)
        if (strcmp(a->flags[i], name) == 0) return a->values[i];
    return NULL;
}

static bool flag_number(const Arguments *a, HlOption row, void *value, Error *error) {
    if (!flag_text(a, row.name)) return true;
    json_t *given = text_json_string(flag_text(a, row.name));
    bool ok = option_read(&row, value, given, "", error);
    json_decref(given);
    return ok;
}

bool flag_integer(const Arguments *a, const char *name, double low, double high, int64_t *value,
                  Error *error) {
    return flag_number(a, (HlOption){name, HL_OPTION_LONG, 0, "0", low, high, NULL, ""}, value,
                       error);
}

bool flag_real(const Arguments *a, const char *name, double low, double high, double *value,
               Error *error) {
    return flag_number(a, (HlOption){name, HL_OPTION_DOUBLE, 0, "0", low, high, NULL, ""}, value,
                       error);
}

bool flag_threads(const Arguments *a, int64_t *value, Error *error) {
    return flag_integer(a, "--threads", 1, 1024, value, error);
}

json_t *cli_environment_options(const Arguments *a, Error *error) {
    json_t *options = json_object();
    for (int i = 0; i < a->assignments.count; i++) {
        const char *item = a->assignments.items[i];
        if (config_assign(options, item + (strncmp(item, "env_kwargs.", 11) == 0 ? 11 : 0), error))
            continue;
        json_decref(options);
        return NULL;
    }
    return options;
}

bool cli_open_quietly(Device *device, const Arguments *a, const Ranks *ranks, const char *fallback,
                      Error *error) {
    int64_t threads = 0;
    const char *request = flag_text(a, "--device") ? flag_text(a, "--device") : fallback;
    if (flag_text(a, "--gpus")) request = "cuda";
    return flag_threads(a, &threads, error) &&
           ranks_open_device(ranks, device, request, (int)threads, error);
}

void cli_announce_device(const Device *device, const Ranks *ranks) {
    if (device->gpu_unusable)
        fprintf(stderr, "hotloop: warning: running on the CPU, since the GPU cannot be used: %s\n",
                device->reason);
    else if (device->reason[0] && ranks_lead(ranks))
        fprintf(stderr, "device: %s, %s (%s)\n", device->id, device->name, device->reason);
}

bool cli_open_rank_device(Device *device, const Arguments *a, const Ranks *ranks,
                          const char *fallback, Error *error) {
    if (!cli_open_quietly(device, a, ranks, fallback, error)) return false;
    cli_announce_device(device, ranks);
    return true;
}

bool cli_open_device(Device *device, const Arguments *a, const char *fallback, Error *error) {
    return cli_open_rank_device(device, a, NULL, fallback, error);
}
