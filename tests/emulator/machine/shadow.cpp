#include "tests/emulator/machine/shadow.h"

#include <cstring>
#include <sys/mman.h>
#include <unordered_map>

#include "base/common.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/machine/warp.h"

namespace emulator::machine {

namespace {

// When an access was made, and by which thread of its block. Later ones are greater; 0 is never.
using Stamp = uint64_t;
constexpr Stamp THREAD = MAX_THREADS - 1, ATOMIC = MAX_THREADS, TICK = 2 * MAX_THREADS;
constexpr Stamp BY_HOST = 1;
// In place of a word's last write: its bytes have cells of their own.
constexpr Stamp SPLIT = ~Stamp{0};

struct Cell {
    Stamp write;
    Stamp read; // the earliest that a write could race with, or else the latest
};

struct Shadow {
    Cell *words, *bytes;
    size_t mapped_bytes;
    bool assumed_written;
};

struct Clock {
    Stamp now = TICK, launch, block, barrier, warp; // when each of those last began
    Stamp first_thread;                             // of the running warp
    Stamp together[WARP_LANES][WARP_LANES];         // until when two of its lanes were
};

} // namespace

static Clock times;
static std::unordered_map<const Region *, Shadow> shadows;

static Shadow &shadow_of(const Region *region) {
    Shadow &shadow = shadows[region];
    if (shadow.words) return shadow;
    size_t words = region->bytes / 4 + 1;
    shadow.mapped_bytes = 5 * words * sizeof(Cell);
    void *cells = mmap(nullptr, shadow.mapped_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (cells == MAP_FAILED) fault("no memory for the shadow of %s", region->kind);
    shadow.words = (Cell *)cells;
    shadow.bytes = shadow.words + words;
    return shadow;
}

void shadow_release(const Region *region) {
    auto found = shadows.find(region);
    if (found == shadows.end()) return;
    munmap(found->second.words, found->second.mapped_bytes);
    shadows.erase(found);
}

// Calls `visit(cell, offset, bytes)` for the cells that cover a range. A word that is only partly
// covered is split, and stays so.
template <typename Visit>
EMULATOR_INLINE void each_cell(const Shadow &shadow, size_t begin, size_t end, const Visit &visit) {
    for (size_t at = begin; at < end;) {
        Cell &word = shadow.words[at / 4];
        if (word.write != SPLIT && at % 4 == 0 && at + 4 <= end) {
            visit(word, at, 4);
            at += 4;
            continue;
        }
        if (word.write != SPLIT) std::fill_n(&shadow.bytes[at / 4 * 4], 4, word);
        word.write = SPLIT;
        visit(shadow.bytes[at], at, 1);
        at++;
    }
}

void shadow_mark_written(const void *start, size_t bytes) {
    if (!settings().executes_machine_code) return;
    const Region *region = region_around((uintptr_t)start);
    if (!region) return;
    size_t offset = (const uint8_t *)start - region->data;
    each_cell(shadow_of(region), offset, offset + bytes,
              [](Cell &cell, size_t, size_t) { cell.write = BY_HOST; });
}

void shadow_assume_written(const Region *region) {
    if (settings().executes_machine_code) shadow_of(region).assumed_written = true;
}

void shadow_begin_launch() { times.launch = times.now += TICK; }
void shadow_begin_block() { times.block = times.barrier = times.now += TICK; }
void shadow_pass_barrier() { times.barrier = times.now += TICK; }

void shadow_begin_warp(uint32_t warp) {
    times.warp = times.now += TICK;
    times.first_thread = warp * WARP_LANES;
}

void shadow_part_lanes(uint32_t some, uint32_t others) {
    times.now += TICK;
    EACH_LANE_OF (lane, some | others) {
        uint32_t partners = some >> lane & 1 ? others : some;
        Stamp *row = times.together[lane];
        EACH_LANE (other) row[other] = partners >> other & 1 ? times.now : row[other];
    }
}

// Whether an access is sure to come before this lane's. Lanes that are together run in lockstep,
// which the compiler relies on when it leaves out a __syncwarp.
EMULATOR_INLINE bool precedes(Stamp stamp, uint32_t lane, uint32_t together) {
    if (stamp < times.barrier) return stamp >= times.block || stamp < times.launch;
    uint32_t other = stamp % WARP_LANES;
    return stamp >= times.warp && (together >> other & 1 || stamp < times.together[lane][other]);
}

[[noreturn]] static void report_race(const Warp &warp, uint32_t lane, const Region *region,
                                     size_t offset, Stamp stamp, const char *did) {
    warp.fail(lane, "race in %s: thread %d%s %s byte %zu of %zu, and nothing orders the two",
              region->kind, (int)(stamp & THREAD), stamp < times.block ? " of another block" : "",
              did, offset, region->bytes);
}

template <Access::Kind KIND>
static void check(const Warp &warp, const Region *region, const Access &access, uint32_t lanes,
                  const uint8_t *values) {
    const Shadow shadow = shadow_of(region);
    const uint32_t together = warp.path().lanes;
    // Shared memory and stacks serve one block after another.
    const Stamp fresh = warp.block.owns(region) ? times.block : BY_HOST;
    const Stamp now = times.now += TICK;
    EACH_LANE_OF (lane, lanes) {
        const size_t begin = access.places[lane] - region->data;
        const Stamp own = now | (times.first_thread + lane) | (KIND == Access::atomic ? ATOMIC : 0);
        bool written = shadow.assumed_written;
        each_cell(shadow, begin, begin + access.bytes, [&](Cell &cell, size_t at, size_t bytes) {
            const bool was_written = cell.write >= fresh;
            written |= was_written;
            if (was_written && (cell.write >= now || !precedes(cell.write, lane, together))) {
                // Whichever of two equal stores or two atomics is first, the result is the same.
                const uint8_t *before = cell.write < now
                                            ? region->data + at
                                            : &values[16 * (cell.write % WARP_LANES) + at - begin];
                bool commutes = KIND == Access::atomic ? cell.write & ATOMIC
                                : KIND == Access::store
                                    ? memcmp(before, &values[16 * lane + at - begin], bytes) == 0
                                    : false;
                if (!commutes) report_race(warp, lane, region, at, cell.write, "wrote");
                if (cell.write < now) return; // the earlier one races with more
            }
            const bool read_before = cell.read < fresh || precedes(cell.read, lane, together);
            if (KIND == Access::load) cell.read = read_before ? own : cell.read;
            else if (read_before) cell.write = own;
            else report_race(warp, lane, region, at, cell.read, "read");
        });
        // A vector may take padding along with what it is for.
        if (!written && KIND != Access::store)
            warp.fail(lane, "a read of unwritten %s: byte %zu of %zu", region->kind, begin,
                      region->bytes);
    }
}

void shadow_check(const Warp &warp, const Region *region, const Access &access, uint32_t lanes,
                  const uint8_t *values) {
    if (access.kind == Access::load) check<Access::load>(warp, region, access, lanes, values);
    if (access.kind == Access::store) check<Access::store>(warp, region, access, lanes, values);
    if (access.kind == Access::atomic) check<Access::atomic>(warp, region, access, lanes, values);
}

} // namespace emulator::machine
