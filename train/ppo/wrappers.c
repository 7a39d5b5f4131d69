#include "train/ppo/wrappers.h"

#include <string.h>
#include <strings.h>

#include "base/config.h"
#include "sim/task.h"

// In the order in which they nest, the innermost first. `steps` is what one does by default, and
// `names` has its arguments that stand for a step of another name.
static const struct {
    const char *name, *steps, *names;
} wrappers[] = {
    {"StickyActionEnv", "{action_repeat_probability: 0.25}", "{}"},
    {"NoopResetEnv", "{noop_max: 30}", "{}"},
    {"MaxAndSkipEnv", "{frame_skip: 4, max_pool: true}", "{skip: frame_skip}"},
    {"StochasticFrameSkip", "{frame_skip: 4, stickprob: 0.25}", "{'n': frame_skip}"},
    {"EpisodicLifeEnv", "{terminal_on_life_loss: true}", "{}"},
    {"FireResetEnv", "{fire_on_reset: true}", "{}"},
    {"WarpFrame", "{grayscale: true, screen_size: 84, screen_height: 84}",
     "{width: screen_size, height: screen_height}"},
    {"ClipRewardEnv", "{clip_reward: true}", "{}"},
    {"AtariWrapper",
     "{action_repeat_probability: 0, noop_max: 30, frame_skip: 4, max_pool: true, "
     "terminal_on_life_loss: true, grayscale: true, screen_size: 84, clip_reward: true}",
     "{}"}};

enum { ATARI_WRAPPER = COUNT_OF(wrappers) - 1 };

static json_t *parse(const char *text) {
    Error never;
    return config_parse(text, strlen(text), "", &never);
}

static bool apply(json_t *steps, int wrapper, json_t *arguments, Error *error) {
    json_t *own = parse(wrappers[wrapper].steps), *names = parse(wrappers[wrapper].names), *value;
    const char *key, *name = wrappers[wrapper].name;
    bool ok = !arguments || json_is_null(arguments) || json_is_object(arguments) ||
              FAIL_INPUT(error, "env_wrapper: the arguments of %s must be a mapping, not %s", name,
                         text_value(arguments).text);
    json_object_foreach (arguments, key, value) {
        const char *step = json_string_value(json_object_get(names, key));
        if (json_object_get(own, step ? step : key)) json_object_set(own, step ? step : key, value);
        else ok = FAIL_INPUT(error, "env_wrapper: %s has no argument '%.100s'", name, key);
    }
    json_object_update_new(steps, own);
    json_decref(names);
    return ok;
}

// An item is a class's name, or a mapping from that to its arguments. -1 on failure.
static int find_wrapper(json_t *item, json_t **arguments, Error *error) {
    void *first = json_object_size(item) == 1 ? json_object_iter(item) : NULL;
    const char *name = first ? json_object_iter_key(first) : json_string_value(item);
    *arguments = first ? json_object_iter_value(first) : NULL;
    if (name && strrchr(name, '.')) name = strrchr(name, '.') + 1;
    for (int i = 0; name && i < COUNT_OF(wrappers); i++)
        if (strcasecmp(name, wrappers[i].name) == 0) return i;
    error_set(error, ERROR_INPUT,
              "env_wrapper: %s is understood but unsupported: Python cannot run in a kernel. Those "
              "that are built in "
              "are AtariWrapper, its parts, and StochasticFrameSkip",
              text_value(item).text);
    return -1;
}

// Gives the last of them, or -1 on failure.
static int apply_all(json_t *steps, json_t *list, Error *error) {
    int last = -1;
    for (size_t i = 0; i < MAX(json_array_size(list), 1); i++) {
        json_t *arguments;
        int next =
            find_wrapper(json_is_array(list) ? json_array_get(list, i) : list, &arguments, error);
        if (next < 0) return -1;
        bool skips_twice =
            strstr(wrappers[next].steps, "frame_skip") && json_object_get(steps, "frame_skip");
        if (last >= 0 && (next <= last || next == ATARI_WRAPPER || skips_twice)) {
            error_set(
                error, ERROR_INPUT,
                "env_wrapper: %s cannot follow %s; give AtariWrapper alone, or its parts once "
                "each and in its order",
                wrappers[next].name, wrappers[last].name);
            return -1;
        }
        if (!apply(steps, next, arguments, error)) return -1;
        last = next;
    }
    return last;
}

static json_t *no_steps(void) {
    Error never;
    Preprocess unused;
    return preprocess_resolve(&unused, NULL, NULL, "", &never);
}

// NULL on failure. Whether AtariWrapper fires is left to the game.
static json_t *gather_steps(json_t *list, int32_t depth, bool keeps_usual, Error *error) {
    json_t *steps = json_object();
    int last = list ? apply_all(steps, list, error) : 0;
    if (last < 0) return json_decref(steps), NULL;
    if (depth) json_object_set_new(steps, "frame_stack", json_integer(depth));
    if (list || !keeps_usual) json_object_update_missing_new(steps, no_steps());
    if (last == ATARI_WRAPPER) json_object_del(steps, "fire_on_reset");
    return steps;
}

static bool merge_steps(json_t *given, json_t *list, int32_t depth, Error *error) {
    if (!config_expand(given, "env_kwargs", error)) return false;
    if (!json_object_get(given, "env_kwargs") || json_is_null(json_object_get(given, "env_kwargs")))
        json_object_set_new(given, "env_kwargs", json_object());
    json_t *kwargs = json_object_get(given, "env_kwargs");
    if (!config_expand(kwargs, "preprocess", error)) return false;
    json_t *own = json_object_get(kwargs, "preprocess");
    const char *env = json_string_value(json_object_get(given, "env"));
    const Registration *entry = env ? task_find(env) : NULL;
    bool keeps_usual = json_is_true(own) || (entry && strcasecmp(entry->id, env) == 0);
    json_t *steps = gather_steps(list, depth, keeps_usual, error);
    if (!steps) return false;
    if (entry && !entry->environment->wrapped.play) {
        json_decref(steps);
        return FAIL_INPUT(error, "%s is unsupported for %s, which observes floats and not pictures",
                          list ? "env_wrapper" : "frame_stack", entry->id);
    }
    json_object_update(steps, own);
    if (!own || json_is_object(own) || json_is_null(own) || json_is_true(own))
        json_object_set(kwargs, "preprocess", steps);
    json_decref(steps);
    return true;
}

bool wrappers_translate(json_t *given, Error *error) {
    static const HlOption row = {"frame_stack", HL_OPTION_INT, 0, "null", 1, 64, NULL, ""};
    json_t *list = json_object_get(given, "env_wrapper");
    if (json_is_null(list) || (json_is_array(list) && json_array_size(list) == 0)) list = NULL;
    int32_t depth = 0;
    if (!option_read(&row, &depth, json_object_get(given, row.name), "", error)) return false;
    const char *env = json_string_value(json_object_get(given, "env"));
    const Registration *entry = env ? task_find(env) : NULL;
    bool idle = !list && (depth == 0 || (depth == 1 && !(entry && entry->family)));
    // A missing environment is the fault to report.
    bool ok = idle || !env || !task_is_known(env) || merge_steps(given, list, depth, error);
    json_object_del(given, "env_wrapper");
    json_object_del(given, row.name);
    return ok;
}

void wrappers_make_way(json_t *config, const char *key) {
    json_t *steps = json_object_get(json_object_get(config, "env_kwargs"), "preprocess"), *value;
    const char *step;
    void *next;
    bool stacks = strcmp(key, "frame_stack") == 0;
    if (!stacks && strcmp(key, "env_wrapper") != 0) return;
    json_object_foreach_safe (steps, next, step, value) {
        if ((strcmp(step, "frame_stack") == 0) == stacks) json_object_del(steps, step);
    }
}
