#include "tests/emulator/region.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

#include "base/common.h"
#include "tests/emulator/fault.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace emulator {

constexpr size_t GUARD_BYTES = 1 << 20, HUGE_PAGE_BYTES = 2 << 20;
constexpr int RESERVE_ONLY = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// By the end of the second guard.
static std::map<uintptr_t, Region> regions;

static size_t bytes_before(const Region *region) { return region->data - region->pages; }

static size_t bytes_after(const Region *region) {
    return region->page_bytes - region->bytes - bytes_before(region);
}

#ifdef __SANITIZE_ADDRESS__

// The sanitizer watches the margins, and sees reads too.
static void mark_margins(const Region *region) {
    __asan_poison_memory_region(region->pages, bytes_before(region));
    __asan_poison_memory_region(region->data + region->bytes, bytes_after(region));
}

void region_check_margins(const Region *) {}

#else

// Signalling NaNs, so that even `x += 1` changes one. They cover the bytes nearest the data.
constexpr auto MARK = [] {
    std::array<uint32_t, 64> words = {};
    for (uint32_t &word : words) word = 0xffa5ffa5;
    return words;
}();

static void mark_margins(const Region *region) {
    size_t before = std::min(bytes_before(region), sizeof MARK);
    memset(region->pages, 0xff, bytes_before(region));
    memcpy(region->data - before, MARK.data(), before);
    memcpy(region->data + region->bytes, MARK.data(), std::min(bytes_after(region), sizeof MARK));
}

void region_check_margins(const Region *region) {
    size_t before = std::min(bytes_before(region), sizeof MARK);
    size_t after = std::min(bytes_after(region), sizeof MARK);
    if (memcmp(region->data - before, MARK.data(), before) != 0)
        fault("out of bounds in %s: a write before its %zu bytes", region->kind, region->bytes);
    if (memcmp(region->data + region->bytes, MARK.data(), after) != 0)
        fault("out of bounds in %s: a write after its %zu bytes", region->kind, region->bytes);
}

#endif

Region *region_create(const char *kind, size_t bytes, size_t alignment) {
    fault_catch_signals();
    size_t padded = ROUND_UP(bytes, alignment), page = getpagesize();
    size_t page_bytes = ROUND_UP(padded, page);
    void *start = mmap(nullptr, page_bytes + 2 * GUARD_BYTES, PROT_NONE, RESERVE_ONLY, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    uint8_t *pages = (uint8_t *)start + GUARD_BYTES, *end = pages + page_bytes;
    // Both make protection cheaper to change. Unlike flags keep the system from merging the pages
    // with their guards and splitting them off again, and huge pages are fewer.
    madvise(pages, page_bytes, MADV_RANDOM);
    if (page_bytes >= HUGE_PAGE_BYTES) madvise(pages, page_bytes, MADV_HUGEPAGE);

    Region *region = &regions[(uintptr_t)end + GUARD_BYTES];
    *region = {kind, end - padded, bytes, pages, page_bytes, false};
    region_protect(region, true);
    mark_margins(region);
    return region;
}

void region_release(Region *region) {
    if (mmap(region->pages, region->page_bytes, PROT_NONE, RESERVE_ONLY | MAP_FIXED, -1, 0) ==
        MAP_FAILED)
        fault("cannot release %s", region->kind);
    region->released = true;
}

Region *region_around(uintptr_t address) {
    auto found = regions.upper_bound(address);
    if (found == regions.end()) return nullptr;
    return address >= (uintptr_t)found->second.pages - GUARD_BYTES ? &found->second : nullptr;
}

void region_fill_with_nan(const Region *region) { memset(region->data, 0xff, region->bytes); }

void region_protect(const Region *region, bool accessible) {
    if (region->page_bytes == 0) return;
    if (mprotect(region->pages, region->page_bytes,
                 accessible ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
        fault("cannot change the protection of %s", region->kind);
}

} // namespace emulator
