#include "library/spaces.h"

#include <string.h>

#include "train/run/format.h"

enum { MAX_INPUTS = (1 << 24) - 1, MAX_CHOICES = 1 << 16 };

int32_t hl_observation_size(const HlSpaces *spaces) { return spaces->env_config.obs.inputs; }
bool hl_observation_is_bytes(const HlSpaces *spaces) { return spaces->env_config.obs.bytes; }

int32_t hl_observation_shape(const HlSpaces *spaces, int32_t axis) {
    return axis >= 0 && axis < HL_MAX_DIMENSIONS ? spaces->env_config.spec.observation_shape[axis]
                                                 : 0;
}

size_t spaces_observation_bytes(const HlSpaces *spaces) {
    return (size_t)spaces->env_config.obs.inputs *
           (spaces->env_config.obs.bytes ? 1 : sizeof(float));
}

int32_t hl_action_size(const HlSpaces *spaces) { return spaces->env_config.spec.actions.count; }

static bool has_component(const HlSpaces *spaces, int32_t component) {
    return component >= 0 && component < hl_action_size(spaces);
}

int32_t hl_action_choices(const HlSpaces *spaces, int32_t component) {
    const HlActionSpace *space = &spaces->env_config.spec.actions;
    bool chooses = has_component(spaces, component) && space->kind != HL_CONTINUOUS;
    return chooses ? space->choices[component] : 0;
}

float hl_action_low(const HlSpaces *spaces, int32_t component) {
    if (!has_component(spaces, component)) return NAN;
    return hl_action_choices(spaces, component) ? 0
                                                : spaces->env_config.spec.actions.low[component];
}

float hl_action_high(const HlSpaces *spaces, int32_t component) {
    if (!has_component(spaces, component)) return NAN;
    int32_t choices = hl_action_choices(spaces, component);
    return choices ? (float)(choices - 1) : spaces->env_config.spec.actions.high[component];
}

int32_t hl_mask_size(const HlSpaces *spaces) {
    int32_t size = 0;
    for (int32_t j = 0; j < hl_action_size(spaces); j++) size += hl_action_choices(spaces, j);
    return size;
}

bool hl_spaces_equal(const HlSpaces *first, const HlSpaces *second) {
    bool equal = hl_observation_is_bytes(first) == hl_observation_is_bytes(second) &&
                 hl_action_size(first) == hl_action_size(second);
    for (int32_t axis = 0; axis < HL_MAX_DIMENSIONS; axis++)
        equal &= hl_observation_shape(first, axis) == hl_observation_shape(second, axis);
    for (int32_t j = 0; j < hl_action_size(first); j++)
        equal &= hl_action_choices(first, j) == hl_action_choices(second, j) &&
                 hl_action_low(first, j) == hl_action_low(second, j) &&
                 hl_action_high(first, j) == hl_action_high(second, j);
    return equal;
}

// 0 unless it is a whole number from 1 to `most`.
static int32_t read_count(const json_t *value, int32_t most) {
    json_int_t count = json_integer_value(value);
    return count >= 1 && count <= most ? (int32_t)count : 0;
}

// JSON has null for an infinity.
static float read_bound(const json_t *value, float infinity) {
    return json_is_number(value) ? (float)json_number_value(value) : infinity;
}

static bool says(const json_t *space, const char *key, const char *word) {
    const char *text = json_string_value(json_object_get(space, key));
    return text && strcmp(text, word) == 0;
}

static bool read_observation(EnvConfig *env_config, const json_t *space) {
    const json_t *shape = json_object_get(space, "shape");
    int32_t inputs = json_array_size(shape) > 0;
    for (size_t i = 0; inputs && i < MIN(json_array_size(shape), HL_MAX_DIMENSIONS); i++)
        inputs *= env_config->spec.observation_shape[i] =
            read_count(json_array_get(shape, i), MAX_INPUTS / inputs);
    bool bytes = says(space, "dtype", "uint8");
    env_config->obs = (ObsLayout){inputs, bytes, 0, bytes ? DIVIDE_UP(inputs, 4) : inputs};
    return inputs > 0;
}

static bool read_actions(HlSpec *spec, const json_t *space) {
    const json_t *n = json_object_get(space, "n"), *nvec = json_object_get(space, "nvec");
    const json_t *low = json_object_get(space, "low"), *high = json_object_get(space, "high");
    HlActionSpace *actions = &spec->actions;
    if (says(space, "type", "Discrete")) {
        hl_add_choice(spec, read_count(n, MAX_CHOICES));
    } else if (says(space, "type", "MultiBinary")) {
        while (actions->count < read_count(n, HL_MAX_ACTIONS)) hl_add_button(spec);
    } else if (says(space, "type", "MultiDiscrete")) {
        for (size_t j = 0; j < MIN(json_array_size(nvec), HL_MAX_ACTIONS); j++)
            hl_add_choice(spec, read_count(json_array_get(nvec, j), MAX_CHOICES));
        actions->kind = HL_MULTI_DISCRETE;
    } else {
        for (size_t j = 0; j < MIN(json_array_size(low), HL_MAX_ACTIONS); j++)
            hl_add_value(spec, read_bound(json_array_get(low, j), -INFINITY),
                         read_bound(json_array_get(high, j), INFINITY));
    }
    for (int32_t j = 0; j < actions->count; j++)
        if (actions->kind == HL_CONTINUOUS ? actions->low[j] > actions->high[j]
                                           : actions->choices[j] == 0)
            return false;
    return actions->count > 0;
}

// The spaces must serialise back to the text that was read, so that nothing in it is ignored.
bool spaces_read(HlSpaces *spaces, const Safetensors *file, const char *path, Error *error) {
    EnvConfig *env_config = &spaces->env_config;
    json_t *observation = format_get_tree(file, "observation_space");
    json_t *actions = format_get_tree(file, "action_space");
    bool ok = read_observation(env_config, observation) &&
              read_actions(&env_config->spec, actions) &&
              format_check_spaces(file, env_config, path, error);
    json_decref(observation);
    json_decref(actions);
    if (!ok)
        return FAIL_INPUT(error,
                          "%s is damaged: its observation_space or action_space is missing, or "
                          "is not as hotloop writes it",
                          path);
    if (env_config->spec.actions.kind != HL_CONTINUOUS)
        env_config->obs.mask = env_config->obs.words;
    env_config->obs.words += DIVIDE_UP(hl_mask_size(spaces), 4);
    return true;
}
