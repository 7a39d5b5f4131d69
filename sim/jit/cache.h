// Compiled code, in the user's cache folder. It is only ever a short cut: an entry that is damaged
// or cannot be written is as one that is not there.
#ifndef SIM_JIT_CACHE_H
#define SIM_JIT_CACHE_H

#include "base/file.h"
#include "kernels/device/module.h"

typedef struct {
    Blob key; // all that the code depends on, which the entry holds in full
    Path path;
    int lock; // a descriptor, or -1
} CacheEntry;

// Takes the key. Processes that open one entry take turns, so that only the first compiles.
void cache_open(CacheEntry *entry, Blob key);
bool cache_read(const CacheEntry *entry, Blob *code);
void cache_write(const CacheEntry *entry, Blob code);
void cache_close(CacheEntry *entry);

#endif
