// Memory between guard pages: allocations, shared memory and the threads' stacks.
//
//   | guard | margin | data | margin | guard |
//
// The data ends as near the second guard as its alignment allows. Margins fill out the pages.
#ifndef TESTS_EMULATOR_REGION_H
#define TESTS_EMULATOR_REGION_H

#include <cstddef>
#include <cstdint>

namespace emulator {

struct Region {
    const char *kind; // for reports: "device memory"
    uint8_t *data;
    size_t bytes;
    uint8_t *pages; // the data and its margins
    size_t page_bytes;
    bool released;
};

// Null if the system has no memory. The record lasts, and its addresses are never used again.
Region *region_create(const char *kind, size_t bytes, size_t alignment);
void region_release(Region *region);

// The region whose data, margins or guards hold the address, or null.
Region *region_around(uintptr_t address);

// Sets every bit of the data, which makes NaN in each floating-point format.
void region_fill_with_nan(const Region *region);
// Reports a write just outside the data.
void region_check_margins(const Region *region);
void region_protect(const Region *region, bool accessible);

inline bool region_holds(const Region *region, const void *start, size_t bytes) {
    size_t offset = (uintptr_t)start - (uintptr_t)region->data;
    return offset <= region->bytes && bytes <= region->bytes - offset;
}

} // namespace emulator

#endif
