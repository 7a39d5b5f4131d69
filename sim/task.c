#include "sim/task.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/config.h"
#include "base/crash.h"
#include "base/file.h"
#include "sim/board/game.h"
#include "sim/user/stack.h"
#include "sim/user/user.h"

typedef struct {
    int32_t max_episode_steps;
} CommonOptions;

const HlOption task_common_options[] = {
    HL_OPTION(CommonOptions, INT, max_episode_steps, "null", 1, INT32_MAX,
              "Steps after which an episode is cut short, in place of the environment's own limit"),
    {0}};

// A user's own option of that name keeps its meaning.
const HlOption *task_preprocess_option(const Environment *environment) {
    static const HlOption rows[] = {
        OPTION_TREE("preprocess", "null",
                    "A mapping of steps, or false. For `atari`, null and true are the usual steps, "
                    "which a mapping amends"),
        {0}};
    return rows + (environment->game.obey || options_have(environment->options, rows->name));
}

const HlOption *task_preprocess_steps(const Environment *environment) {
    static const HlOption for_floats[] = {{"frame_stack", HL_OPTION_INT, 0, "1", 1, 64, NULL,
                                           "The latest observations, side by side"},
                                          {0}};
    return environment->wrapped.play ? preprocess_options : for_floats;
}

// Fills the task's alias, if the id is one.
static const Registration *find(Task *task, const char *id) {
    for (const Registration *entry = sim_registry; entry->id; entry++) {
        if (strcasecmp(entry->id, id) == 0) return entry;
        if (!entry->family || !entry->family->ids ||
            !(task->implied = entry->family->id_options(id, &task->id)))
            continue;
        task->alias = *entry;
        task->alias.id = task->id.text;
        return entry;
    }
    return NULL;
}

const Registration *task_find(const char *id) {
    Task task = {0};
    const Registration *entry = find(&task, id);
    json_decref(task.implied);
    return entry;
}

bool task_is_known(const char *id) { return task_find(id) || path_ends_with(id, ".c"); }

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
    if (!task_is_known(id)) return task_refuse_name(id, error);
    const Registration *entry = find(task, id);
    if (!entry && !(task->user = user_open(id, error))) return false;
    task->registration = task->user      ? user_registration(task->user)
                         : task->implied ? &task->alias
                                         : entry;
    task->environment = task->registration->environment;
    return check_statistics(task->environment, id, error);
}

bool task_prepare(const Task *task, Device *device, const Kernel *kernel, Error *error) {
    if (!task->user || !device->is_gpu) return true;
    ThreadStack stack;
    return stack_needed(task, kernel, device->name, device->capability, &stack, error) &&
           user_prepare(task->user, device, kernel, error) &&
           device_reserve_stack(device, &stack, error);
}

bool task_plan_stack(const Task *task, const Device *device, const Kernel *kernel, Memory *memory,
                     Error *error) {
    if (!task->user || !device->is_gpu) return true;
    ThreadStack stack;
    if (!stack_needed(task, kernel, device->name, device->capability, &stack, error)) return false;
    memory_add_stack(memory, device, &stack);
    return true;
}

// A table's default file lies beside the source.
static json_t *add_defaults(const Task *task, const char *id, const json_t *given) {
    json_t *all = given && !json_is_null(given) ? json_deep_copy(given) : json_object();
    for (const HlOption *row = task->environment->options; row->name; row++)
        if (row->type == HL_OPTION_TABLE && path_ends_with(row->fallback, ".npy") &&
            !json_object_get(given, row->name))
            json_object_set_new(
                all, row->name,
                text_json_string(path_from(path_folder(id).text, row->fallback).text));
    json_object_update_missing(all, task->implied);
    return all;
}

// Leaves `preprocess` as false or as a mapping.
static bool settle_preprocess(Task *task, const char *prefix, Error *error) {
    static const HlOption flag = {"preprocess", HL_OPTION_BOOL, 0, "null", 0, 0, NULL, ""};
    if (!task_preprocess_option(task->environment)->name) return true;
    if (!config_expand(task->resolved, flag.name, error)) return false;
    const json_t *given = json_object_get(task->resolved, flag.name);
    const Family *family = task->registration->family;
    bool usual = family && family->preprocesses, wanted = usual;
    if (json_is_object(given)) return true;
    if (!json_is_null(given) && !option_read(&flag, &wanted, given, prefix, error)) return false;
    if (wanted && !usual)
        return FAIL_INPUT(error,
                          "%s has no usual preprocessing; name the steps, as in "
                          "%spreprocess.frame_stack=4, which `hotloop list %s` shows",
                          task->registration->id, prefix, task->registration->id);
    json_object_set_new(task->resolved, flag.name, wanted ? json_object() : json_false());
    return true;
}

static void stack_bounds(HlSpec *spec, const StackShape *s) {
    const HlSpec frame = *spec;
    for (int32_t i = 0; i < MIN((int64_t)s->frame.inputs * s->depth, HL_MAX_BOUNDS); i++) {
        const int32_t from = i / (s->columns * s->depth) * s->columns + i % s->columns;
        hl_bound(spec, i, frame.observation_low[from], frame.observation_high[from]);
    }
}

// The one step that floats can take. Kernels that step and observe by themselves know no stack.
static bool open_stack(Task *task, json_t *given, const char *prefix, Error *error) {
    const OptionGroup group = {task_preprocess_steps(task->environment), &task->stack.depth};
    const char *key;
    json_t *value;
    json_object_foreach (given, key, value)
        if (options_have(preprocess_options, key) && !options_have(group.rows, key))
            return FAIL_INPUT(
                error, "%spreprocess.%s needs pictures or other bytes, and %s observes floats",
                prefix, key, task->registration->id);
    char inner[128];
    snprintf(inner, sizeof inner, "%spreprocess.", prefix);
    json_t *resolved = options_resolve(&group, 1, given, inner, error);
    if (json_object_set_new(task->resolved, "preprocess", resolved) != 0) return false;
    if (task->stack.depth == 1) {
        task->stack.depth = 0;
        return json_object_del(task->resolved, "preprocess") == 0;
    }
    int32_t *last = task->spec.observation_shape;
    for (int i = 1; i < HL_MAX_DIMENSIONS && last[1]; i++) last++;
    task->stack.frame = task->view, task->stack.columns = *last;
    *last *= task->stack.depth;
    stack_bounds(&task->spec, &task->stack);
    Environment *e = &task->stacked;
    *e = *task->environment;
    e->roam = e->kernels.episode = e->kernels.shared_network = NULL, e->kernels.rollouts = NULL;
    task->environment = e;
    return true;
}

// Where there is none to do, the key is left out, as in runs that are older than it.
static bool open_preprocessing(Task *task, const json_t *given, const char *prefix, Error *error) {
    if (!task_preprocess_option(task->environment)->name) return true;
    if (!given && !task->environment->wrapped.camera)
        return json_object_del(task->resolved, "preprocess") == 0;
    if (!task->environment->wrapped.play) return open_stack(task, (json_t *)given, prefix, error);
    Preprocess steps;
    json_t *resolved =
        preprocess_resolve(&steps, given, given ? task->usual_steps : NULL, prefix, error);
    if (!resolved) return false;
    if (given) json_object_set(task->resolved, "preprocess", resolved);
    json_decref(resolved);
    task->preprocessing =
        preprocessing_open(task->registration, &steps, &task->spec, prefix, error);
    if (!task->preprocessing) return false;
    task->preprocessing->per_warp = task->per_warp;
    task->environment = &task->preprocessing->environment;
    return true;
}

// An id may imply a frame skip. Preprocessing's takes its place, unless the user gave both.
static void skip_frames_once(const Task *task, const json_t *given, const json_t *steps) {
    const json_t *skip = json_object_get(steps, "frame_skip");
    if (steps && json_object_get(task->implied, "frameskip") &&
        !json_object_get(given, "frameskip") && (!skip || json_number_value(skip) != 1))
        json_object_set_new(task->resolved, "frameskip", json_integer(1));
}

static void call_describe(void *context) {
    Task *task = context;
    task->environment->describe(task->options, &task->spec);
}

bool task_open(Task *task, const char *id, const json_t *given, const char *prefix, Error *error) {
    if (!task_load(task, id, error)) return false;
    const Environment *environment = task->environment;
    task->options = calloc(1, MAX(environment->options_size, 1));
    if (!task->options) return FAIL_RUNTIME(error, "out of memory");

    CommonOptions common = {0};
    OptionGroup groups[] = {{environment->options, task->options},
                            {task_common_options, &common},
                            {task_preprocess_option(environment), NULL}};
    json_t *all = add_defaults(task, id, given);
    task->resolved = options_resolve(groups, COUNT_OF(groups), all, prefix, error);
    json_decref(all);
    if (!task->resolved || !settle_preprocess(task, prefix, error)) return false;
    const json_t *steps = json_object_get(task->resolved, "preprocess");
    if (!json_is_object(steps)) steps = NULL;
    skip_frames_once(task, given, steps);
    const Family *family = task->registration->family;
    if (family && !family->open(task, prefix, steps != NULL, error)) return false;
    int crash = crash_guard(call_describe, task);
    if (crash) return crash_fail(crash, task->user ? id : NULL, error);
    if (task->user && !user_check_globals(task->user, error)) return false;
    if (task->registration->time_limit) task->spec.time_limit = task->registration->time_limit;
    if (common.max_episode_steps) task->spec.time_limit = common.max_episode_steps;
    return lay_out_view(task, error) && open_preprocessing(task, steps, prefix, error) &&
           lay_out_view(task, error) && (!task_is_game(task) || game_check(task, error));
}

// A user's file may truncate whenever it likes.
int64_t task_steps_between_cuts(const Task *task) {
    int64_t frames = task->spec.time_limit ? task->spec.time_limit : INT64_MAX;
    if (task->earliest_cut) frames = MIN(frames, task->earliest_cut);
    return task->user ? 0
           : task->preprocessing
               ? preprocess_steps_within(&task->preprocessing->wrapping.preprocess, frames)
               : frames;
}

void task_close(Task *task) {
    if (task->options) options_release((OptionGroup){task->environment->options, task->options});
    free(task->options);
    free(task->file.bytes);
    json_decref(task->resolved);
    json_decref(task->implied);
    json_decref(task->usual_steps);
    preprocessing_close(task->preprocessing);
    user_close(task->user);
    *task = (Task){0};
}
