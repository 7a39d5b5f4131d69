// The CPU's version of shared_network.cuh, in fp32. A seat whose trial is over takes the next.
//
// The includer has defined Slot, slot_step, slot_reset and slot_observe.
#ifndef KERNELS_EVOLVE_SHARED_NETWORK_CPU_H
#define KERNELS_EVOLVE_SHARED_NETWORK_CPU_H

#include "kernels/evolve/shared_tile.h"

HL_FN Batch shared_batch(const Batch *batch, const SharedTile *tile, int32_t seat) {
    Origin origin = {tile->seeds[seat], tile->indices[seat], SEAT_PLAYING};
    return batch_from(batch, &origin, 0);
}

// Frees the seats for which `over` is set, and gives the count of the others.
HL_FN int32_t shared_vacate(SharedTile *tile, const SharedNetwork *a, Slot *slots, const bool *over,
                            int32_t seats) {
    for (int32_t seat = seats - 1; seat >= 0; seat--) {
        if (!over[seat] || seat == --seats) continue;
        shared_tile_move(tile, a, seat, seats);
        slots[seat] = slots[seats];
    }
    return seats;
}

// Whether every seat could act. Those that could not have failed.
HL_FN bool shared_check(const SharedTile *tile, const Trials *t, const Slot *slots, bool *over,
                        int32_t seats) {
    bool all = true;
    for (int32_t seat = 0; seat < seats; seat++) {
        over[seat] = !tile->acts[seat];
        all &= tile->acts[seat];
        if (over[seat]) trial_fails(t, tile->trials[seat], slots[seat].episode.length + 1);
    }
    return all;
}

__attribute__((flatten)) static void shared_network_cpu(const void *given, int64_t begin,
                                                        int64_t end, void *scratch) {
    const SharedNetwork *a = given;
    const Trials *t = &a->trials;
    const Batch batch = t->batch;
    SharedTile *tile = scratch;
    Slot *slots = (Slot *)(tile + 1);
    int64_t next = t->first + begin * TILE_TRIALS,
            last = t->first + MIN(end * TILE_TRIALS, t->count);
    shared_tile_open(tile, a);
    bool over[TILE_SEATS];
    for (int32_t seats = 0; seats > 0 || next < last;
         seats = shared_vacate(tile, a, slots, over, seats)) {
        for (; seats < TILE_SEATS && next < last; seats++) {
            shared_tile_seat(tile, a, seats, next++);
            Batch own = shared_batch(&batch, tile, seats);
            slots[seats] = (Slot){0};
            slot_reset(&own, &slots[seats], 0, hl_alone());
        }
        for (int32_t seat = 0; seat < seats; seat++)
            slot_observe(&batch, &slots[seat], view_row(&batch.view, tile->views, seat),
                         hl_alone());
        shared_tile_act(tile, a, seats);
        if (!shared_check(tile, t, slots, over, seats)) continue;
        INDEPENDENT
        for (int64_t seat = 0; seat < seats; seat++) {
            Batch own = shared_batch(&batch, tile, (int32_t)seat);
            Slot slot = slots[seat];
            tile->outcomes[seat] =
                slot_step(&own, &slot, 0, tile->actions + seat * batch.components);
            slots[seat] = slot;
        }
        for (int32_t seat = 0; seat < seats; seat++)
            over[seat] = trial_ends(t, tile->trials[seat], tile->outcomes[seat]);
    }
}

#endif
