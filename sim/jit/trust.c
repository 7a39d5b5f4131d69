// Decides which code is trusted, and remembers it in the user's state folder.
// An entry holds the whole source, so its hash need not resist collisions.
#include "sim/jit/trust.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/file.h"
#include "base/state.h"

#define KIND "trusted"

// Trust applies to the whole process, whichever part of it opens a file.
static struct {
    pthread_mutex_t mutex;
    json_t *noted; // its keys are the texts
    bool granted;
} process = {.mutex = PTHREAD_MUTEX_INITIALIZER};

// A config.json does not count, since a user's project may have one.
bool trust_is_saved(const char *folder) {
    static const char *const files[] = {"status.json", "policy.safetensors",
                                        "checkpoint.safetensors", "journal.jsonl"};
    for (int i = 0; i < COUNT_OF(files); i++)
        if (file_exists(path_join(folder, files[i]).text)) return true;
    return false;
}

bool trust_is_copy(const char *path) {
    Path folder;
    if (!realpath(path_from(".", path_folder(path).text).text, folder.text)) return false;
    // A sweep has a subfolder in there for each value of a searched option.
    if (strcmp(path_name(folder.text), ENV_FOLDER) != 0) folder = path_folder(folder.text);
    return strcmp(path_name(folder.text), ENV_FOLDER) == 0 &&
           trust_is_saved(path_folder(folder.text).text);
}

void trust_grant(void) { process.granted = true; }

void trust_note(const char *text) {
    pthread_mutex_lock(&process.mutex);
    if (!process.noted) process.noted = json_object();
    json_object_set_new_nocheck(process.noted, text, json_true());
    pthread_mutex_unlock(&process.mutex);
}

void trust_remember(const char *text) { state_write(KIND, text, text); }

bool trust_check(const char *path, const char *text, Error *error) {
    if (process.granted) return trust_remember(text), true;
    pthread_mutex_lock(&process.mutex);
    bool trusted = json_object_get(process.noted, text) != NULL;
    pthread_mutex_unlock(&process.mutex);
    char *remembered = trusted ? NULL : state_read(KIND, text);
    trusted |= remembered && strcmp(remembered, text) == 0;
    free(remembered);
    return trusted ||
           FAIL_INPUT(error,
                      "%s is C code from a saved run or sweep, which you have not trained "
                      "here, and it would run with all your rights; read it, and if you "
                      "trust it, give hotloop --trust once",
                      path);
}
