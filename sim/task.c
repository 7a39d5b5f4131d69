#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "sim/sim.h"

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
        return FAIL_INPUT(error, "%s has %d action components; it needs 1 to %d", id, space->count,
                          HL_MAX_ACTIONS);
    int64_t inputs = spec->observation_shape[0], choices = 0;
    for (int i = 1; i < HL_MAX_DIMENSIONS && spec->observation_shape[i] && inputs >> 24 == 0; i++)
        inputs *= spec->observation_shape[i];
    if (inputs < 1 || inputs >> 24)
        return FAIL_INPUT(error, "%s must observe between 1 and 2^24 - 1 numbers", id);
    for (int j = 0; j < space->count && space->kind != HL_CONTINUOUS; j++) {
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

bool task_open(Task *task, const char *id, const json_t *given, const char *prefix, Error *error) {
    task->registration = task_find(id);
    if (!task->registration) return refuse_id(id, error);
    const Environment *environment = task->environment = task->registration->environment;
    task->options = calloc(1, environment->options_size);
    if (!task->options) return FAIL_RUNTIME(error, "out of memory");

    CommonOptions common = {0};
    OptionGroup groups[] = {{environment->options, task->options}, {task_common_options, &common}};
    task->resolved = options_resolve(groups, COUNT_OF(groups), given, prefix, error);
    if (!task->resolved) return false;
    environment->describe(task->options, &task->spec);
    if (task->registration->time_limit) task->spec.time_limit = task->registration->time_limit;
    if (common.max_episode_steps) task->spec.time_limit = common.max_episode_steps;
    return lay_out_view(task, error);
}

void task_close(Task *task) {
    if (task->options) options_release((OptionGroup){task->environment->options, task->options});
    free(task->options);
    json_decref(task->resolved);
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
