#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "sim/sim.h"
#include "sim/user/user.h"

typedef struct {
    int32_t max_episode_steps;
} CommonOptions;

const HlOption task_common_options[] = {
    HL_OPTION(CommonOptions, INT, max_episode_steps, "null", 1, INT32_MAX,
              "Steps after which an episode is cut short, in place of the environment's own limit"),
    {0}};

const Registration *task_find(const char *id) {
    for (const Registration *entry = sim_registry; entry->id; entry++)
        if (strcasecmp(entry->id, id) == 0) return entry;
    return NULL;
}

bool task_is_known(const char *id) { return task_find(id) || path_ends_with(id, ".c"); }

static bool refuse_id(const char *id, Error *error) {
    Suggestion suggestion = {.typed = id};
    for (const Registration *entry = sim_registry; entry->id; entry++)
        suggestion_offer(&suggestion, entry->id);
    return FAIL_INPUT(error, "unknown environment '%.100s'%s", id,
                      suggestion.best ? suggestion_text(&suggestion).text
                                      : "; `hotloop list` shows those there are");
}

static bool lay_out_view(Task *task, Error *error) {
    const HlSpec *spec = &task->spec;
    const HlActionSpace *space = &spec->actions;
    const char *id = task->registration->id;
    if (space->count < 1 || space->count > HL_MAX_ACTIONS)
        return FAIL_INPUT(
            error, "%s has %d action components; describe must add 1 to %d, as with hl_add_choice",
            id, space->count, HL_MAX_ACTIONS);
    int64_t inputs = spec->observation_shape[0], choices = 0;
    for (int i = 1; i < HL_MAX_DIMENSIONS && spec->observation_shape[i] && inputs >> 24 == 0; i++)
        inputs *= spec->observation_shape[i];
    if (inputs < 1 || inputs >> 24)
        return FAIL_INPUT(error,
                          "%s must observe between 1 and 2^24 - 1 numbers; describe sets that in "
                          "observation_shape",
                          id);
    for (int j = 0; j < space->count; j++) {
        if ((space->kind == HL_CONTINUOUS) != !space->choices[j] &&
            (space->low[j] || space->high[j] || space->choices[j]))
            return FAIL_INPUT(error, "%s mixes choices and values in its action; use one kind", id);
        if (space->kind == HL_CONTINUOUS && !(space->low[j] <= space->high[j]))
            return FAIL_INPUT(error, "%s has an action whose low bound is above its high one", id);
        if (space->kind == HL_CONTINUOUS) continue;
        if (space->kind == HL_MULTI_BINARY && space->choices[j] != 2)
            return FAIL_INPUT(error, "%s mixes choices and buttons; make each button a choice of 2",
                              id);
        if (space->choices[j] < 1 || space->choices[j] > 1 << 16)
            return FAIL_INPUT(error, "%s must offer between 1 and 65536 choices", id);
        choices += space->choices[j];
    }

    ViewLayout *view = &task->view;
    view->inputs = (int32_t)inputs;
    view->bytes = task->environment->byte_observations;
    view->words = view->bytes ? DIVIDE_UP(view->inputs, 4) : view->inputs;
    if (task->environment->masks) {
        view->mask = view->words;
        view->words += (int32_t)DIVIDE_UP(choices, 4);
    }
    return true;
}

// They become headings of the logs.
static bool check_statistics(const Environment *e, const char *id, Error *error) {
    if (e->statistic_count > HL_MAX_STATISTICS)
        return FAIL_INPUT(error, "%s has more than %d statistics", id, HL_MAX_STATISTICS);
    for (int i = 0; i < e->statistic_count; i++) {
        const char *name = e->statistics[i];
        size_t length =
            strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
        bool sound = length > 0 && length <= STATISTIC_NAME_BYTES && !name[length];
        for (int other = 0; other < i; other++)
            sound &= strcasecmp(name, e->statistics[other]) != 0;
        if (!sound)
            return FAIL_INPUT(error,
                              "%s has a statistic '%.100s'; each needs a name of its own, of up to "
                              "%d letters, digits and underscores",
                              id, name, STATISTIC_NAME_BYTES);
    }
    return true;
}

bool task_load(Task *task, const char *id, Error *error) {
    if (!task_is_known(id)) return refuse_id(id, error);
    if (!task_find(id) && !(task->user = user_open(id, error))) return false;
    task->registration = task->user ? user_registration(task->user) : task_find(id);
    task->environment = task->registration->environment;
    return check_statistics(task->environment, id, error);
}

bool task_prepare(const Task *task, const Device *device, const Kernel *kernel, Error *error) {
    return !task->user || user_prepare(task->user, device, kernel, error);
}

// A table's default file lies beside the source.
static json_t *add_default_files(const Task *task, const char *id, const json_t *given) {
    json_t *all = given && !json_is_null(given) ? json_deep_copy(given) : json_object();
    for (const HlOption *row = task->environment->options; row->name; row++)
        if (row->type == HL_OPTION_TABLE && path_ends_with(row->fallback, ".npy") &&
            !json_object_get(given, row->name))
            json_object_set_new(
                all, row->name,
                text_json_string(path_from(path_folder(id).text, row->fallback).text));
    return all;
}

bool task_open(Task *task, const char *id, const json_t *given, const char *prefix, Error *error) {
    if (!task_load(task, id, error)) return false;
    const Environment *environment = task->environment;
    task->options = calloc(1, MAX(environment->options_size, 1));
    if (!task->options) return FAIL_RUNTIME(error, "out of memory");

    CommonOptions common = {0};
    OptionGroup groups[] = {{environment->options, task->options}, {task_common_options, &common}};
    json_t *all = add_default_files(task, id, given);
    task->resolved = options_resolve(groups, COUNT_OF(groups), all, prefix, error);
    json_decref(all);
    if (!task->resolved) return false;
    environment->describe(task->options, &task->spec);
    if (task->user && !user_check_globals(task->user, error)) return false;
    if (task->registration->time_limit) task->spec.time_limit = task->registration->time_limit;
    if (common.max_episode_steps) task->spec.time_limit = common.max_episode_steps;
    return lay_out_view(task, error);
}

void task_close(Task *task) {
    if (task->options) options_release((OptionGroup){task->environment->options, task->options});
    free(task->options);
    json_decref(task->resolved);
    user_close(task->user);
    *task = (Task){0};
}

json_t *task_observation_space(const Task *task) {
    json_t *shape = json_array();
    for (int i = 0; i < HL_MAX_DIMENSIONS && task->spec.observation_shape[i]; i++)
        json_array_append_new(shape, json_integer(task->spec.observation_shape[i]));
    return json_pack("{s:s, s:o, s:s}", "type", "Box", "shape", shape, "dtype",
                     task->view.bytes ? "uint8" : "float32");
}

json_t *task_action_space(const Task *task) {
    const HlActionSpace *space = &task->spec.actions;
    if (space->kind == HL_DISCRETE)
        return json_pack("{s:s, s:i}", "type", "Discrete", "n", space->choices[0]);
    if (space->kind == HL_MULTI_BINARY)
        return json_pack("{s:s, s:i}", "type", "MultiBinary", "n", space->count);
    json_t *first = json_array();
    if (space->kind == HL_MULTI_DISCRETE) {
        for (int j = 0; j < space->count; j++)
            json_array_append_new(first, json_integer(space->choices[j]));
        return json_pack("{s:s, s:o}", "type", "MultiDiscrete", "nvec", first);
    }
    json_t *second = json_array();
    for (int j = 0; j < space->count; j++) {
        json_array_append_new(first, text_json_float(space->low[j]));
        json_array_append_new(second, text_json_float(space->high[j]));
    }
    return json_pack("{s:s, s:o, s:o}", "type", "Box", "low", first, "high", second);
}
