#include "tests/gpu_model/memory_system.h"

#include <algorithm>

#include "tests/gpu_model/card.h"

namespace model {

using namespace emulator;
using machine::Access;

constexpr uint32_t SECTOR_BYTES = 32, LINE_SECTORS = 4, BANKS = 32, CONSTANT_LINE_BYTES = 64;
// Addresses are a buffer's number and an offset, so that they are the same in every run.
constexpr int OFFSET_BITS = 40;

template <typename T, int MOST> struct SmallSet {
    T items[MOST];
    int count = 0;

    // Neighbouring lanes mostly repeat the last item.
    bool insert(T item) {
        for (int i = count - 1; i >= 0; i--)
            if (items[i] == item) return false;
        items[count++] = item;
        return true;
    }
};

struct MemorySystem::Sectors {
    SmallSet<uint64_t, 4 * WARP_LANES> sectors, lines;

    void add(uint64_t address) {
        if (sectors.insert(address / SECTOR_BYTES))
            lines.insert(address / SECTOR_BYTES / LINE_SECTORS);
    }
};

MemorySystem::MemorySystem(size_t l1_bytes, Counts &counted)
    : counts(counted), lines(l1_bytes / (SECTOR_BYTES * LINE_SECTORS) / WAYS * WAYS) {}

// The most words that the lanes want from one bank.
static int count_wavefronts(const Access &access, uint32_t lanes) {
    uint32_t words[BANKS][WARP_LANES];
    uint8_t wanted[BANKS] = {};
    int most = 0;
    EACH_LANE_OF (lane, lanes) {
        const uint32_t word = (uintptr_t)access.places[lane] / 4, bank = word % BANKS;
        if (std::find(words[bank], words[bank] + wanted[bank], word) != words[bank] + wanted[bank])
            continue;
        words[bank][wanted[bank]++] = word;
        most = std::max<int>(most, wanted[bank]);
    }
    // A wavefront carries no more than half a warp's vectors, even where they are the same.
    return access.bytes == 16 && __builtin_popcount(lanes) > 16 ? std::max(most, 2) : most;
}

// The L1 takes a wavefront in each cycle. Gives the cycles until the last of these.
int MemorySystem::occupy(int wavefronts) {
    l1_busy = std::max(l1_busy, now) + wavefronts;
    l1_cycles += wavefronts;
    return (int)(l1_busy - now);
}

// Gives the cycles until a sector has had its turn.
double MemorySystem::transfer(bool from_dram) {
    counts[DRAM_BYTES] += from_dram ? SECTOR_BYTES : 0;
    memory_busy = std::max(memory_busy, (double)now) +
                  SECTOR_BYTES / (from_dram ? DRAM_BANDWIDTH : L2_BANDWIDTH);
    return memory_busy - (double)now;
}

// Gives the cycles that a load waits beyond the L1's own latency. Global stores write through it.
int MemorySystem::touch(uint64_t sector, bool is_store, bool is_stack, bool is_large) {
    const uint64_t tag = sector / LINE_SECTORS;
    Line *set = &lines[(tag * 0x9e3779b97f4a7c15 >> 40) % (lines.size() / WAYS) * WAYS];
    Line *found = std::find_if(set, set + WAYS, [=](const Line &line) { return line.tag == tag; });
    if (found == set + WAYS) *--found = {tag, 0, 0};
    std::rotate(set, found, found + 1);

    const uint8_t bit = 1 << sector % LINE_SECTORS;
    const bool hit = set->sectors & bit;
    set->sectors |= bit;
    if (is_store && is_stack) return 0;
    if (hit && !is_store) return (int)std::max<int64_t>(set->filled - now, 0);
    const bool from_dram = is_large && in_l2.insert(sector).second;
    counts[L2_BYTES] += SECTOR_BYTES;
    const double turn = transfer(from_dram);
    if (is_store) return 0;
    const int wait = (int)turn + (from_dram ? DRAM_LATENCY : L2_LATENCY) - L1_LATENCY;
    set->filled = now + wait;
    return wait;
}

// Gives whether the first lane's buffer is too large for the L2.
bool MemorySystem::locate_global(const Access &access, Sectors &sectors) {
    bool is_large = false;
    EACH_LANE_OF (lane, access.global) {
        const uint8_t *place = access.places[lane];
        if (!latest || !region_holds(latest, place, 1)) {
            latest = region_around((uintptr_t)place);
            if (!latest) continue; // a prefetch
            latest_base = numbers.emplace(latest, numbers.size() + 2).first->second << OFFSET_BITS;
        }
        if (sectors.sectors.count == 0) is_large = (double)latest->bytes > L2_RESIDENT_BYTES;
        sectors.add(latest_base + (place - latest->data));
    }
    return is_large;
}

int MemorySystem::load_or_store(const machine::Warp &warp, int slot) {
    const Access &access = warp.access;
    Sectors touched;
    const bool is_large = locate_global(access, touched);
    const int global_sectors = touched.sectors.count;
    counts[REQUESTS] += access.global != 0;
    counts[SECTORS] += global_sectors;
    counts[LOCAL_ACCESSES] += access.stack != 0;
    // A warp's stacks are interleaved word by word.
    const size_t stack_bytes = warp.block.launch.stack_bytes;
    EACH_LANE_OF (lane, access.stack) {
        const size_t first = (size_t)(access.places[lane] - warp.block.stacks->data) % stack_bytes;
        for (size_t word = first / 4; 4 * word < first + access.bytes; word++)
            touched.add((uint64_t{1} << OFFSET_BITS) + slot * stack_bytes * WARP_LANES +
                        4 * (word * WARP_LANES + lane));
    }
    if (access.kind == Access::atomic)
        return occupy(__builtin_popcount(warp.executing)) + L2_LATENCY;

    int wait = 0;
    for (int i = 0; i < touched.sectors.count; i++)
        wait = std::max(wait, touch(touched.sectors.items[i], access.kind == Access::store,
                                    i >= global_sectors, is_large && i < global_sectors));
    const int shared = count_wavefronts(access, access.shared);
    counts[SHARED_WAVEFRONTS] += shared;
    return occupy(shared + touched.lines.count) + wait +
           (touched.lines.count ? L1_LATENCY : SHARED_LATENCY);
}

// DRAM gives two sectors at a time.
void MemorySystem::prefetch(const Access &access) {
    Sectors wanted;
    occupy(__builtin_popcount(access.global));
    if (!locate_global(access, wanted)) return;
    for (int i = 0; i < 2 * wanted.sectors.count; i++)
        if (in_l2.insert(wanted.sectors.items[i / 2] ^ i % 2).second) transfer(true);
}

int MemorySystem::access(const machine::Warp &warp, int slot, int64_t cycle) {
    const Access &access = warp.access;
    now = cycle;
    if (access.kind == Access::shuffle) return occupy(1) + SHARED_LATENCY;
    if (access.kind == Access::prefetch) return prefetch(access), 0;
    if (!access.matrices) return load_or_store(warp, slot);
    int wavefronts = 0;
    for (int matrix = 0; matrix < 4; matrix++)
        wavefronts += count_wavefronts(access, 0xffu << 8 * matrix);
    counts[SHARED_WAVEFRONTS] += wavefronts;
    return occupy(wavefronts) + MATRIX_LATENCY;
}

bool MemorySystem::misses_constant(const machine::Warp &warp) {
    return constants.insert(warp.access.constant_address / CONSTANT_LINE_BYTES).second;
}

} // namespace model
