// Lays out a puzzle: a chain of keys and doors that leads to the goal, and then decoys.
// Sets of rooms, corners, links and colours are bit masks.
#ifndef SIM_ENVS_LAB_PUZZLE_H
#define SIM_ENVS_LAB_PUZZLE_H

#include "sim/envs/lab/state.h"
#include "sim/hints.h"

typedef struct {
    Lab *level;
    HlRng *rng;
    int32_t start, objects, length;
    uint32_t chain; // its colours, as octal digits from the lowest
    uint32_t rooms, taken_corners;
    uint32_t parent; // of the newest room
    bool cramped;    // the chain found no place, so the layout is void
} LabGenerator;

HL_FN int32_t lab_count(uint32_t set) {
    int32_t count = 0;
    SIM_ROLLED
    for (; set; set &= set - 1) count++;
    return count;
}

// Any one member, or 0 if there is none.
HL_FN int32_t lab_pick(LabGenerator *d, uint32_t set) {
    d->cramped |= !set;
    SIM_ROLLED
    for (int32_t skip = hl_rng_below(d->rng, lab_count(set)); skip > 0; skip--) set &= set - 1;
    return set ? lab_count(~set & (set - 1)) : 0;
}

HL_FN bool lab_coin(LabGenerator *d) { return hl_rng_bits(d->rng) >> 31; }

// The links from `parents` to the free places that are nearest to the start.
HL_FN uint32_t lab_best_links(const LabGenerator *d, uint32_t parents) {
    uint32_t best = 0;
    int32_t least = 1000;
    SIM_ROLLED
    for (int32_t link = 0; link < LAB_LINKS; link++) {
        int32_t a = lab_near_room(link), b = lab_far_room(link), room = parents >> a & 1 ? b : a;
        if (!(parents >> (a + b - room) & 1) || d->rooms >> room & 1) continue;
        int32_t rows = 3 * (room / 3 - d->start / 3), columns = 4 * (room % 3 - d->start % 3);
        int32_t distance = rows * rows + columns * columns;
        if (distance < least) least = distance, best = 0;
        if (distance == least) best |= 1u << link;
    }
    return best;
}

// Returns the new room, as a set.
HL_FN uint32_t lab_add_room(LabGenerator *d, uint32_t parents, int32_t door) {
    int32_t link = lab_pick(d, lab_best_links(d, parents));
    uint32_t both = 1u << lab_near_room(link) | 1u << lab_far_room(link), room = both & ~d->rooms;
    d->level->links[link] = (uint8_t)door;
    d->parent = both & d->rooms;
    d->rooms |= room;
    return room;
}

HL_FN void lab_add_object(LabGenerator *d, uint32_t rooms, int32_t kind) {
    uint32_t corners = 0;
    SIM_ROLLED
    for (int32_t room = 0; room < LAB_ROOMS; room++) corners |= (rooms >> room & 1) * 3 << 2 * room;
    int32_t corner = lab_pick(d, corners & ~d->taken_corners);
    d->taken_corners |= 1u << corner;
    d->level->corners[d->objects] = (uint8_t)corner;
    d->level->objects[d->objects++] = (uint8_t)kind;
}

// Puts a door between two neighbours that nothing joins, if there are any. Returns its colour, as
// a set.
HL_FN uint32_t lab_add_shortcut(LabGenerator *d, uint32_t colours) {
    uint32_t links = 0;
    SIM_ROLLED
    for (int32_t link = 0; link < LAB_LINKS; link++)
        if (d->level->links[link] == LAB_UNLINKED)
            links |= (d->rooms >> lab_near_room(link) & d->rooms >> lab_far_room(link) & 1) << link;
    if (!links) return 0;
    int32_t colour = lab_pick(d, colours);
    d->level->links[lab_pick(d, links)] = (uint8_t)colour;
    return 1u << colour;
}

HL_FN int32_t lab_chain_colour(const LabGenerator *d, int32_t i) { return d->chain >> 3 * i & 7; }

// A room that wastes the chain's key number `wasted`, and lures with a later one. False if it finds
// no place.
HL_FN bool lab_add_trap(LabGenerator *d, uint32_t parents, int32_t wasted) {
    if (!lab_best_links(d, parents)) return false;
    int32_t lure = wasted + 1 + hl_rng_below(d->rng, d->length - 1 - wasted);
    uint32_t room = lab_add_room(d, parents, lab_chain_colour(d, wasted));
    lab_add_object(d, room, lab_chain_colour(d, lure));
    return true;
}

// A trap competes with a door that the way leads on from, and adjoins a room older than that door.
HL_FN void lab_add_chain(LabGenerator *d) {
    uint32_t way = d->rooms, latest = way, older = 0, trap_parents = 0;
    int32_t doorless_tenths = d->length == 1 ? 8 : d->length == 2 ? 5 : 0, wasted = 0;
    bool trapped = false;
    SIM_ROLLED
    for (int32_t i = 0; i < d->length; i++) {
        if (hl_rng_below(d->rng, 10) < doorless_tenths && lab_best_links(d, latest)) {
            way |= latest = lab_add_room(d, latest, LAB_PASSAGE);
            doorless_tenths = 0;
        }
        bool onward = lab_coin(d) && lab_best_links(d, latest);
        lab_add_object(d, onward ? way : latest, lab_chain_colour(d, i));
        onward |= i == d->length - 1 && !trapped;
        uint32_t room = lab_add_room(d, onward ? latest : way, lab_chain_colour(d, i));
        if (i > 0 && d->parent == latest && !trapped) {
            if (lab_coin(d)) trapped = lab_add_trap(d, older, i - 1);
            if (!trap_parents) trap_parents = older, wasted = i - 1;
        }
        older = way;
        way |= latest = room;
    }
    lab_add_object(d, latest, LAB_GOAL);
    if (!trapped) lab_add_trap(d, trap_parents, wasted);
}

HL_FN void lab_draft(LabGenerator *d) {
    const uint32_t colours = (1u << LAB_COLOURS) - 1;
    uint32_t spare = colours;
    d->length = 1 + hl_rng_below(d->rng, 3);
    SIM_ROLLED
    for (int32_t i = 0; i < d->length; i++) {
        int32_t colour = lab_pick(d, spare);
        spare &= ~(1u << colour);
        d->chain |= (uint32_t)colour << 3 * i;
    }
    lab_add_chain(d);

    // At most five of the nine places are taken, so both of these find one.
    uint32_t chain = colours & ~spare, keyless = 0;
    lab_add_room(d, d->rooms, lab_pick(d, chain));
    if (lab_coin(d)) lab_add_room(d, d->rooms, lab_pick(d, spare));
    SIM_ROLLED
    for (int32_t i = 0; i < 2; i++) keyless |= lab_add_shortcut(d, spare);
    if (lab_coin(d)) lab_add_shortcut(d, chain);
    if (lab_coin(d) && spare & ~keyless) lab_add_object(d, d->rooms, lab_pick(d, spare & ~keyless));
}

HL_FN void lab_lay_floor(Lab *s, LabCell cell) {
    s->floor.words[cell.column / 4] |= 1u << (cell.column % 4 * 8 + cell.row);
}

// `s` has no floor yet.
SIM_APART void lab_build_puzzle(Lab *s, HlRng *rng) {
    LabGenerator draft;
    do {
        int32_t start = hl_rng_below(rng, LAB_ROOMS);
        LabGenerator blank = {s, rng, start, 0, 0, 0, 1u << start, 0, 0, false};
        draft = blank;
        SIM_ROLLED
        for (int32_t link = 0; link < LAB_LINKS; link++) s->links[link] = LAB_UNLINKED;
        SIM_ROLLED
        for (int32_t i = 0; i < LAB_OBJECTS; i++) s->objects[i] = LAB_NOTHING, s->corners[i] = 0;
        lab_draft(&draft);
    } while (draft.cramped);

    s->present = (1u << draft.objects) - 1;
    SIM_ROLLED
    for (int32_t i = 0; i < 6 * LAB_ROOMS; i++)
        if (draft.rooms >> i / 6 & 1) lab_lay_floor(s, lab_room_cell(i / 6, i % 3, i / 3 % 2));
    SIM_ROLLED
    for (int32_t link = 0; link < LAB_LINKS; link++)
        if (s->links[link] != LAB_UNLINKED) lab_lay_floor(s, lab_link_cell(link));

    int32_t spot = hl_rng_below(rng, 4); // the upper row, or the middle of the lower
    LabCell cell = lab_room_cell(draft.start, spot < 3 ? spot : 1, spot < 3);
    lab_spawn(s, lab_middle(cell.column), lab_middle(cell.row), rng);
}

#endif
