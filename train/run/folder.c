#include "train/run/folder.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>

#include "base/common.h"
#include "base/config.h"
#include "base/text.h"
#include "train/run/upgrade.h"

const char *folder_run_file(const char *folder) {
    static const char *const files[] = {FILE_CONFIG,   FILE_CHECKPOINT, FILE_POLICY, FILE_BEST,
                                        FILE_PROGRESS, FILE_STATUS,     FILE_HALL};
    for (int i = 0; i < COUNT_OF(files); i++)
        if (file_exists(path_join(folder, files[i]).text)) return files[i];
    return NULL;
}

Path folder_of_seed(const char *folder, int64_t seed) {
    char name[32];
    snprintf(name, sizeof name, "seed-%lld", (long long)seed);
    return path_join(folder, name);
}

json_t *folder_list_seeds(const char *folder) {
    json_t *seeds = json_array();
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    for (int i = 0; i < count; free(entries[i++])) {
        if (strncmp(entries[i]->d_name, "seed-", 5) != 0) continue;
        int64_t seed = strtoll(entries[i]->d_name + 5, NULL, 10);
        Path run = folder_of_seed(folder, seed);
        if (strcmp(path_name(run.text), entries[i]->d_name) == 0 && folder_run_file(run.text))
            json_array_append_new(seeds, json_integer(seed));
    }
    free((void *)entries);
    return seeds;
}

bool folder_holds_seeds(const char *folder) {
    json_t *seeds = folder_list_seeds(folder);
    bool any = json_array_size(seeds) > 0;
    json_decref(seeds);
    return any && !folder_run_file(folder);
}

bool folder_create_fresh(Path *folder, const char *env, Error *error) {
    if (!folder_create("runs", error)) return false;
    time_t now = time(NULL);
    struct tm local;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    int length =
        snprintf(folder->text, sizeof folder->text, "runs/%.100s-%s", path_name(env), stamp);
    for (int copy = 2; mkdir(folder->text, 0777) != 0; copy++) {
        if (errno != EEXIST)
            return FAIL_INPUT(error, "cannot create the folder %s: %s", folder->text,
                              strerror(errno));
        snprintf(folder->text + length, sizeof folder->text - (size_t)length, "-%d", copy);
    }
    return true;
}

json_t *folder_read_config(const char *folder, Error *error) {
    Path path = path_join(folder, FILE_CONFIG);
    if (file_exists(path.text)) {
        json_t *config = config_read(path.text, error);
        env_anchor(config, folder);
        upgrade_settings(config);
        if (config && env_check_trust(config, error)) return config;
        return json_decref(config), NULL;
    }
    error_set(
        error, ERROR_INPUT, "%s is not a run folder: %s", folder,
        file_exists(path_join(folder, FILE_JOURNAL).text)
            ? "it holds a sweep; name one of its trials, or go on by `hotloop sweep --continue`"
        : folder_exists(folder) ? "it has no " FILE_CONFIG
        : file_exists(folder)   ? "it is a file; name the folder that `train` saved the run in"
                                : "there is no such folder");
    return NULL;
}

bool folder_find_policy(Path *path, const char *folder, const char *choice, Error *error) {
    bool best = strcasecmp(choice, "best") == 0;
    if (best || strcasecmp(choice, "last") == 0)
        *path = path_join(folder, best ? FILE_BEST : FILE_POLICY);
    else snprintf(path->text, sizeof path->text, "%s", choice);
    return file_exists(path->text) ||
           FAIL_INPUT(error, "there is no %s; %s", path->text,
                      best ? "a run keeps its best policy only when eval_freq is set, or in an "
                             "evolution once it has saved a generation"
                           : "a policy is last, best, or a safetensors file");
}

static const char *const state_names[] = {"running", "stopped", "finished", "failed"};

const char *run_state_name(RunState state) { return state_names[state]; }

bool folder_write_status(const char *folder, const Status *status, const char *failure,
                         Error *error) {
    json_t *tree = json_pack(
        "{s:s, s:I, s:o, s:o, s:b, s:s, s:o}", "state", run_state_name(status->state), "steps",
        (json_int_t)status->steps, "seconds", text_json_number(status->seconds), "mean_return",
        text_json_number(status->mean_return), "evaluated", status->evaluated, "version",
        HOTLOOP_VERSION, "error", failure ? text_json_string(failure) : json_null());
    bool ok = file_replace_json(path_join(folder, FILE_STATUS).text, tree, false, error);
    json_decref(tree);
    return ok;
}

Status folder_read_status(const char *folder) {
    Error ignored;
    json_t *tree = config_read(path_join(folder, FILE_STATUS).text, &ignored);
    const json_t *mean_return = json_object_get(tree, "mean_return");
    Status status = {RUN_RUNNING, -1, 0,
                     json_is_number(mean_return) ? json_number_value(mean_return) : NAN,
                     json_is_true(json_object_get(tree, "evaluated"))};
    const char *state;
    json_int_t steps;
    if (json_unpack(tree, "{s:s, s:I, s:F}", "state", &state, "steps", &steps, "seconds",
                    &status.seconds) == 0) {
        status.steps = steps;
        for (int i = 0; i < COUNT_OF(state_names); i++)
            if (strcmp(state, state_names[i]) == 0) status.state = (RunState)i;
    }
    json_decref(tree);
    return status;
}
