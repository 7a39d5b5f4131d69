// Translates keys that only upstream (NeuroEvolution-CTRNN) uses into hotloop's own.
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>

#include "base/config.h"
#include "base/text.h"
#include "train/es/options.h"

static const char *const synonyms[][2] = {{"env", "environment"}, {"seed", "random_seed"}};

void es_before_override(json_t *config, const char *key) {
    // A saved run has every option in env_kwargs, which would hide the attribute.
    static const char attributes[] = "episode_runner.environment_attributes";
    size_t length = strlen(attributes);
    if (strcmp(key, attributes) == 0) json_object_del(config, "env_kwargs");
    else if (strncmp(key, attributes, length) == 0 && key[length] == '.')
        json_object_del(json_object_get(config, "env_kwargs"), key + length + 1);
    for (int i = 0; i < COUNT_OF(synonyms); i++)
        for (int side = 0; side < 2; side++)
            if (strcmp(key, synonyms[i][side]) == 0) json_object_del(config, synonyms[i][!side]);
}

// In upstream's design-space files, a list stands for a choice among its values.
static bool check_plain(json_t *tree, const char *path, Error *error) {
    const char *key;
    json_t *value;
    json_object_foreach (tree, key, value) {
        if (strstr(key, "hidden_layers") || strcmp(key, "env_kwargs") == 0) continue;
        char inner[256];
        snprintf(inner, sizeof inner, "%.150s%s%.100s", path, path[0] ? "." : "", key);
        if (json_is_array(value) && json_array_size(value) == 0)
            json_object_set_new(tree, key, json_null());
        else if (json_is_array(value))
            return FAIL_INPUT(error,
                              "%s is a list of alternatives, as in a design-space file, and a run "
                              "needs one value; choose it, as in %s=VALUE, or use `hotloop sweep`",
                              inner, inner);
        else if (!check_plain(value, inner, error)) return false;
    }
    return true;
}

static bool spells(const json_t *value, const char *word) {
    return json_is_string(value) && strcasecmp(json_string_value(value), word) == 0;
}

// Upstream pins a fork of procgen, whose memory mode has rules of its own, and plays numbered
// levels.
static void adapt_heist(json_t *attributes, bool procgen) {
    const json_t *mode = json_object_get(attributes, "distribution_mode");
    if (mode ? spells(mode, "memory") : procgen)
        json_object_set_new(attributes, "distribution_mode", json_string("fork"));
    if (procgen && !json_object_get(attributes, "numbered_levels"))
        json_object_set_new(attributes, "numbered_levels", json_true());
}

// check_plain deals with a list.
static bool check_attributes(const json_t *stated, Error *error) {
    static const HlOption row = {
        "type", HL_OPTION_CHOICE, 0, "ProcGenAttr", 0, 0, "ProcGenAttr|AtariAttr|ReacherMemoryAttr",
        ""};
    int32_t type;
    if (json_is_object(stated))
        return option_read(&row, &type, json_object_get(stated, "type"),
                           "episode_runner.environment_attributes.", error);
    return !stated || json_is_null(stated) || json_is_array(stated) ||
           FAIL_INPUT(error, "episode_runner.environment_attributes must be a mapping, not %s",
                      text_value(stated).text);
}

// env_kwargs overrides the attributes.
static bool translate_environment(json_t *given, Error *error) {
    json_t *name = json_object_get(given, "environment"), *env = json_object_get(given, "env");
    if (name && !json_is_null(name)) {
        if (env && !json_is_null(env) && !json_equal(env, name))
            return FAIL_INPUT(error, "env and environment disagree; give only one of them");
        json_object_set(given, "env", env = name);
    }
    bool procgen = spells(env, "procgen:procgen-heist-v0") || spells(env, "procgen-heist-v0");
    if (procgen) json_object_set_new(given, "env", env = json_string("heist"));

    json_t *stated =
        json_object_get(json_object_get(given, "episode_runner"), "environment_attributes");
    if (!check_attributes(stated, error) || !config_expand(given, "env_kwargs", error))
        return false;
    json_t *own = json_object_get(given, "env_kwargs");
    if (own && !json_is_null(own) && !json_is_object(own)) return true; // to be refused as that
    json_t *attributes = json_is_object(stated) ? json_copy(stated) : json_object();
    if (spells(env, "heist"))
        adapt_heist(attributes, procgen || spells(json_object_get(stated, "type"), "ProcGenAttr"));
    json_object_del(attributes, "type");
    json_object_update(attributes, own);
    return json_object_set_new(given, "env_kwargs", attributes) == 0;
}

// A negative seed picks one from 1 to 10000. Zero seeds nothing, so it may be any.
static bool translate_seed(Trainer *trainer, json_t *given, Error *error) {
    static const HlOption row = {"random_seed", HL_OPTION_LONG, 0, "0", -0x1p63, 0x1p63, NULL, ""};
    const json_t *stated = json_object_get(given, "random_seed");
    int64_t seed;
    if (!stated || json_is_null(stated) || json_object_get(given, "seed")) return true;
    if (!option_read(&row, &seed, stated, "", error)) return false;
    trainer->picked_seed = seed <= 0;
    if (trainer->picked_seed) {
        uint32_t sampled;
        if (getentropy(&sampled, sizeof sampled) != 0)
            return FAIL_RUNTIME(error, "cannot pick a random seed; give one with --seed");
        seed = 1 + (int64_t)(seed < 0 ? sampled % 10000 : sampled);
    }
    return json_object_set_new(given, "seed", json_integer(seed)) == 0;
}

bool es_translate(Trainer *trainer, json_t *given, Error *error) {
    if (!translate_environment(given, error)) return false;
    // A missing environment is the fault to report, whatever else the file holds.
    const char *env = json_string_value(json_object_get(given, "env"));
    return (env && !env_is_known(env)) ||
           (check_plain(given, "", error) && translate_seed(trainer, given, error));
}
