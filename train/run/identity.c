#include "train/run/identity.h"

#include <stdio.h>
#include <string.h>

#include "base/common.h"
#include "base/text.h"

static const struct {
    const char *key;
    Identity first; // to leave it out
} loose_keys[] = {
    {"stop_after", IDENTITY_CONTINUE},
    {"max_seconds", IDENTITY_CONTINUE},
    {"checkpoint_seconds", IDENTITY_CONTINUE},
    {"collective_timeout", IDENTITY_CONTINUE},
    {"verbose", IDENTITY_CONTINUE},
    {"device", IDENTITY_CONTINUE},
    {"env_kwargs.consoles_per_warp", IDENTITY_CONTINUE},
    {"target_return", IDENTITY_RESUME},
    {"eval_freq", IDENTITY_RESUME},
    {"n_eval_episodes", IDENTITY_RESUME},
    {"log_interval", IDENTITY_RESUME},
    {"optimizer.checkpoint_frequency", IDENTITY_RESUME},
    {"episode_runner.skip_repeated_frames", IDENTITY_RESUME},
    // The next device may be unable to do as the last one was told.
    {"path", IDENTITY_RESUME},
    {"precision", IDENTITY_RESUME},
    // With these, equal training states would be different files.
    {"init", IDENTITY_CHECKPOINT},
    {"graphs", IDENTITY_CHECKPOINT},
    {"resident", IDENTITY_CHECKPOINT},
};

static void remove_key(json_t *tree, const char *key) {
    const char *dot = strchr(key, '.');
    if (dot) remove_key(json_object_getn(tree, key, (size_t)(dot - key)), dot + 1);
    else json_object_del(tree, key);
}

void identity_loosen(json_t *config, Identity kind) {
    for (int i = 0; i < COUNT_OF(loose_keys); i++)
        if (kind >= loose_keys[i].first) remove_key(config, loose_keys[i].key);
}

json_t *identity_of(const Trainer *trainer, Identity kind) {
    json_t *identity = json_deep_copy(trainer->config);
    env_identify(&trainer->env_config, identity);
    identity_loosen(identity, kind);
    if (kind >= IDENTITY_RESUME) json_object_del(identity, trainer->algorithm->budget_key);
    return identity;
}

static bool compare_trees(const json_t *before, const json_t *now, const char *path, Error *error) {
    if (json_equal(before, now)) return true;
    const char *key;
    json_t *value;
    json_object_foreach (json_is_object(before) ? (json_t *)now : NULL, key, value) {
        char inner[256];
        snprintf(inner, sizeof inner, "%s%s%s", path, path[0] ? "." : "", key);
        if (!compare_trees(json_object_get(before, key), value, inner, error)) return false;
    }
    return FAIL_INPUT(error, "%s is %s, but was %s", path[0] ? path : "the configuration",
                      text_value(now).text, text_value(before).text);
}

bool identity_compare(const json_t *before, const json_t *now, Error *error) {
    return compare_trees(before, now, "", error);
}
