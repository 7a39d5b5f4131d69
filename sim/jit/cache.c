// An entry is the code, the key, and a CRC-32 of both.
#include "sim/jit/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

enum { MAX_ENTRY_BYTES = 1 << 28 };

static uint32_t checksum(uint32_t so_far, const char *data, size_t size) {
    return (uint32_t)crc32_z(so_far, (const Bytef *)data, size);
}

void cache_open(CacheEntry *entry, Blob key) {
    *entry = (CacheEntry){key, .lock = -1};
    Path folder;
    // Its code will be run, so a folder that someone else can write to is not used.
    if (!folder_find_private(&folder, "XDG_CACHE_HOME", ".cache")) return;
    char name[48];
    int length =
        snprintf(name, sizeof name, "%08x-%zx.lock", checksum(0, key.data, key.size), key.size);
    entry->lock = open(path_join(folder.text, name).text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    // Where there are no locks, writers may tear an entry, which its checksum then shows.
    if (entry->lock >= 0) flock(entry->lock, LOCK_EX);
    name[length - (int)strlen(".lock")] = '\0';
    entry->path = path_join(folder.text, name);
}

bool cache_read(const CacheEntry *entry, Blob *code) {
    Error ignored;
    size_t size = 0;
    uint32_t saved = 0;
    char *data = file_read(entry->path.text, MAX_ENTRY_BYTES, &size, &ignored);
    bool whole = data && size > entry->key.size + sizeof saved;
    if (whole) {
        memcpy(&saved, data + (size -= sizeof saved), sizeof saved);
        whole = saved == checksum(0, data, size) &&
                memcmp(data + (size -= entry->key.size), entry->key.data, entry->key.size) == 0;
    }
    if (whole) *code = (Blob){data, size};
    else free(data);
    return whole;
}

void cache_write(const CacheEntry *entry, Blob code) {
    Error ignored;
    Replacement file;
    if (!entry->path.text[0] || !replacement_open(&file, entry->path.text, &ignored)) return;
    uint32_t sum = checksum(checksum(0, code.data, code.size), entry->key.data, entry->key.size);
    replacement_write(&file, code.data, code.size);
    replacement_write(&file, entry->key.data, entry->key.size);
    replacement_write(&file, &sum, sizeof sum);
    replacement_finish(&file, false, &ignored);
}

void cache_close(CacheEntry *entry) {
    if (entry->lock >= 0) close(entry->lock);
    free(entry->key.data);
}
