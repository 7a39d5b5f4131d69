#include "cli/output.h"

#include <stdlib.h>
#include <string.h>

#include "train/run/folder.h"

static bool is_of_kind(const char *path, const char *signature) {
    char start[128] = "";
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(start, 1, strlen(signature), file) : 1;
    if (file) fclose(file);
    return size == 0 || strcmp(start, signature) == 0;
}

// Whether the path is one of a run's files, including those that it has yet to write.
static bool is_a_runs(const char *path) {
    static const char *const kinds[] = {".safetensors", ".json", ".jsonl"};
    Path target;
    if (!realpath(path, target.text)) target = path_from(".", path);
    const char *name = path_name(target.text);
    bool is_ours = strcmp(name, FILE_PROGRESS) == 0 || strcmp(name, FILE_TRIALS) == 0;
    for (int i = 0; i < COUNT_OF(kinds); i++) is_ours |= path_ends_with(name, kinds[i]);
    return trust_is_copy(target.text) || (is_ours && trust_is_saved(path_folder(target.text).text));
}

bool output_check(const char *flag, const char *path, const char *signature, Error *error) {
    if (is_a_runs(path))
        return FAIL_INPUT(error, "%s %s could overwrite a run's own file; choose another name",
                          flag, path);
    return !file_is_regular(path) || file_is_same(path, "/dev/stdout") ||
           is_of_kind(path, signature) ||
           FAIL_INPUT(error, "%s %s would overwrite a file of another kind; choose another name",
                      flag, path);
}

bool output_check_env(const char *flag, const char *path, const EnvConfig *env_config,
                      Error *error) {
    const char *key;
    json_t *value;
    json_object_foreach (env_config->resolved, key, value)
        if (json_is_string(value) && file_is_same(json_string_value(value), path))
            return FAIL_INPUT(error, "%s %s would overwrite the input %s; choose another name",
                              flag, path, key);
    return true;
}
