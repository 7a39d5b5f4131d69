// An environment's observation and action spaces, in Gymnasium's terms.
#include "sim/env_config.h"

json_t *env_observation_space(const EnvConfig *env_config) {
    json_t *shape = json_array();
    for (int i = 0; i < HL_MAX_DIMENSIONS && env_config->spec.observation_shape[i]; i++)
        json_array_append_new(shape, json_integer(env_config->spec.observation_shape[i]));
    return json_pack("{s:s, s:o, s:s}", "type", "Box", "shape", shape, "dtype",
                     env_config->obs.bytes ? "uint8" : "float32");
}

json_t *env_action_space(const EnvConfig *env_config) {
    const HlActionSpace *space = &env_config->spec.actions;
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
