// A cache of compiled code in the user's cache folder. It is only a short cut: an entry that is
// damaged or cannot be written counts as a miss.
#ifndef SIM_JIT_CACHE_H
#define SIM_JIT_CACHE_H

#include "base/file.h"
#include "kernels/device/module.h"

typedef struct {
    Blob key; // all that the code depends on, which the entry holds in full
    Path path;
    int lock; // a descriptor, or -1
} CacheEntry;

// Takes ownership of the key, and locks the entry, so that only one process compiles it.
void cache_open(CacheEntry *entry, Blob key);
bool cache_read(const CacheEntry *entry, Blob *code);
void cache_write(const CacheEntry *entry, Blob code);
void cache_close(CacheEntry *entry);

#endif
