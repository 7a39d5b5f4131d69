#include "base/state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"

enum { MAX_TEXT_BYTES = 1 << 26 };

static bool find_entry(Path *path, const char *kind, const char *key) {
    Path folder;
    char name[64];
    size_t size = strlen(key);
    if (!folder_find_private(&folder, "XDG_STATE_HOME", ".local/state")) return false;
    snprintf(name, sizeof name, "%s/%08lx-%zx", kind, crc32_z(0, (const Bytef *)key, size), size);
    *path = path_join(folder.text, name);
    return true;
}

char *state_read(const char *kind, const char *key) {
    Path path;
    return find_entry(&path, kind, key) ? file_read(path.text, MAX_TEXT_BYTES, NULL, &(Error){0})
                                        : NULL;
}

void state_write(const char *kind, const char *key, const char *text) {
    Path path;
    char *there = state_read(kind, key), name[32];
    bool is_known = there && strcmp(there, text) == 0;
    free(there);
    if (is_known || !find_entry(&path, kind, key)) return;
    // Other processes may write the same entry meanwhile.
    Path folder = path_folder(path.text);
    snprintf(name, sizeof name, "%d", (int)getpid());
    Path own = path_join(folder.text, name);
    mkdir(folder.text, 0700);
    if (file_replace(own.text, text, strlen(text), true, &(Error){0})) rename(own.text, path.text);
}
