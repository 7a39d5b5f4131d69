// Remembers the originals of the files that runs copy. An entry's key is env_identify's description
// of the file, and its text is the original's checksum and path.
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "base/state.h"
#include "sim/env_config.h"
#include "sim/jit/source.h"
#include "sim/jit/user.h"

#define KIND "originals"

// Calls `visit` with each file's path and env_identify's description of it.
static void each_file(const EnvConfig *env_config,
                      void (*visit)(const char *, const char *, Error *), Error *notice) {
    json_t *named = json_pack("{s:o}", "env_kwargs", json_deep_copy(env_config->resolved)), *value;
    env_identify(env_config, named);
    if (env_config->user)
        visit(user_source(env_config->user)->path, json_string_value(json_object_get(named, "env")),
              notice);
    const char *key;
    json_object_foreach (json_object_get(named, "env_kwargs"), key, value) {
        const json_t *path = json_object_get(env_config->resolved, key);
        if (json_is_string(path) && !json_equal(path, value))
            visit(json_string_value(path), json_string_value(value), notice);
    }
    json_decref(named);
}

// Empty if the file cannot be read. A source's checksum includes its local headers.
static ShortText checksum_of(const char *path) {
    ShortText sum = {""};
    size_t size = 0;
    bool is_source = path_ends_with(path, ".c");
    char *bytes = is_source ? source_read(path, &(Error){0})
                            : file_read(path, PTRDIFF_MAX, &size, &(Error){0});
    if (bytes)
        snprintf(sum.text, sizeof sum.text, "%08lx ",
                 crc32_z(0, (const Bytef *)bytes, is_source ? strlen(bytes) : size));
    free(bytes);
    return sum;
}

static void remember(const char *path, const char *identity, Error *unused) {
    (void)unused;
    Path whole;
    if (trust_is_copy(path) || !realpath(path, whole.text) || !file_is_regular(path)) return;
    char entry[sizeof(ShortText) + sizeof(Path)];
    snprintf(entry, sizeof entry, "%s%s", checksum_of(path).text, whole.text);
    state_write(KIND, identity, entry);
}

static void compare(const char *path, const char *identity, Error *notice) {
    char *entry = trust_is_copy(path) ? state_read(KIND, identity) : NULL;
    const char *original = entry ? strchr(entry, '/') : NULL;
    ShortText now = original && file_is_regular(original) ? checksum_of(original) : (ShortText){""};
    if (now.text[0] && strncmp(entry, now.text, strlen(now.text)) != 0)
        error_set(notice, ERROR_INPUT,
                  "the original %s differs from the saved copy %s, which is used", original, path);
    free(entry);
}

void env_remember_originals(const EnvConfig *env_config) { each_file(env_config, remember, NULL); }

void env_compare_originals(const EnvConfig *env_config, Error *notice) {
    each_file(env_config, compare, notice);
}
