#include "train/folder.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>

#include "base/common.h"
#include "base/config.h"
#include "base/text.h"

const char *folder_run_file(const char *folder) {
    static const char *const files[] = {FILE_CONFIG, FILE_CHECKPOINT, FILE_POLICY,
                                        FILE_BEST,   FILE_PROGRESS,   FILE_STATUS};
    for (int i = 0; i < COUNT_OF(files); i++)
        if (file_exists(path_join(folder, files[i]).text)) return files[i];
    return NULL;
}

bool folder_create_fresh(Path *folder, const char *env, Error *error) {
    if (!folder_create("runs", error)) return false;
    time_t now = time(NULL);
    struct tm local;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    int length = snprintf(folder->text, sizeof folder->text, "runs/%.100s-%s", env, stamp);
    for (int copy = 2; mkdir(folder->text, 0777) != 0; copy++) {
        if (errno != EEXIST)
            return FAIL_INPUT(error, "cannot create %s: %s; choose a folder with --out",
                              folder->text, strerror(errno));
        snprintf(folder->text + length, sizeof folder->text - (size_t)length, "-%d", copy);
    }
    return true;
}

json_t *folder_read_config(const char *folder, Error *error) {
    Path path = path_join(folder, FILE_CONFIG);
    if (file_exists(path.text)) return config_read(path.text, error);
    error_set(error, ERROR_INPUT, "%s is not a run folder: %s", folder,
              folder_exists(folder) ? "it has no " FILE_CONFIG : "there is no such folder");
    return NULL;
}

bool folder_find_policy(Path *path, const char *folder, const char *choice, Error *error) {
    bool best = strcasecmp(choice, "best") == 0;
    if (best || strcasecmp(choice, "last") == 0)
        *path = path_join(folder, best ? FILE_BEST : FILE_POLICY);
    else snprintf(path->text, sizeof path->text, "%s", choice);
    return file_exists(path->text) ||
           FAIL_INPUT(error, "there is no %s; %s", path->text,
                      best ? "a run keeps its best policy only when eval_freq is set"
                           : "a policy is last, best, or a safetensors file");
}

const char *run_state_name(RunState state) {
    static const char *const names[] = {"running", "stopped", "finished", "failed"};
    return names[state];
}

bool folder_write_status(const char *folder, const Status *status, const char *failure,
                         Error *error) {
    json_t *tree =
        json_pack("{s:s, s:I, s:o, s:o, s:s, s:o}", "state", run_state_name(status->state), "steps",
                  (json_int_t)status->steps, "seconds", text_json_number(status->seconds),
                  "mean_return", text_json_number(status->mean_return), "version", HOTLOOP_VERSION,
                  "error", failure ? text_json_string(failure) : json_null());
    bool ok = file_replace_json(path_join(folder, FILE_STATUS).text, tree, false, error);
    json_decref(tree);
    return ok;
}

bool folder_is_finished(const char *folder, int64_t steps) {
    json_t *status = json_load_file(path_join(folder, FILE_STATUS).text, 0, NULL);
    const char *state = json_string_value(json_object_get(status, "state"));
    bool finished = state && strcmp(state, run_state_name(RUN_FINISHED)) == 0 &&
                    json_integer_value(json_object_get(status, "steps")) == steps;
    json_decref(status);
    return finished;
}
