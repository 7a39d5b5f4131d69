// Lays out a puzzle: a chain of keys and doors that leads to the goal, and then decoys.
// Sets of rooms, corners, links and colours are bit masks.
#ifndef SIM_LAB_PUZZLE_H
#define SIM_LAB_PUZZLE_H

#include "sim/lab/state.h"

typedef struct {
    Lab *level;
    HlRng *rng;
    int32_t start, objects;
    uint32_t rooms, taken_corners;
    bool cramped; // something found no place, so the layout is void
} LabDraft;

HL_FN int32_t lab_count(uint32_t set) {
    int32_t count = 0;
    for (; set; set &= set - 1) count++;
    return count;
}

// Any one member, or 0 if there is none.
HL_FN int32_t lab_pick(LabDraft *d, uint32_t set) {
    d->cramped |= !set;
    for (int32_t skip = hl_rng_below(d->rng, lab_count(set)); skip > 0; skip--) set &= set - 1;
    return set ? lab_count(~set & (set - 1)) : 0;
}

HL_FN bool lab_coin(LabDraft *d) { return hl_rng_bits(d->rng) >> 31; }

// The links from `parents` to the free places that are nearest to the start.
HL_FN uint32_t lab_best_links(const LabDraft *d, uint32_t parents) {
    uint32_t best = 0;
    int32_t least = 1000;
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
HL_FN uint32_t lab_add_room(LabDraft *d, uint32_t parents, int32_t door) {
    int32_t link = lab_pick(d, lab_best_links(d, parents));
    uint32_t room = (1u << lab_near_room(link) | 1u << lab_far_room(link)) & ~d->rooms;
    d->level->links[link] = (uint8_t)door;
    d->rooms |= room;
    return room;
}

HL_FN void lab_add_object(LabDraft *d, uint32_t rooms, int32_t kind) {
    uint32_t corners = 0;
    for (int32_t room = 0; room < LAB_ROOMS; room++) corners |= (rooms >> room & 1) * 3 << 2 * room;
    int32_t corner = lab_pick(d, corners & ~d->taken_corners);
    d->taken_corners |= 1u << corner;
    d->level->corners[d->objects] = (uint8_t)corner;
    d->level->objects[d->objects++] = (uint8_t)kind;
}

// Puts a door between two neighbours that nothing joins, if there are any. Returns its colour, as
// a set.
HL_FN uint32_t lab_add_shortcut(LabDraft *d, uint32_t colours) {
    uint32_t links = 0;
    for (int32_t link = 0; link < LAB_LINKS; link++)
        if (d->level->links[link] == LAB_UNLINKED)
            links |= (d->rooms >> lab_near_room(link) & d->rooms >> lab_far_room(link) & 1) << link;
    if (!links) return 0;
    int32_t colour = lab_pick(d, colours);
    d->level->links[lab_pick(d, links)] = (uint8_t)colour;
    return 1u << colour;
}

// The chain's keys become the first objects, in order, and the goal the next.
HL_FN void lab_draft(LabDraft *d, int32_t length, bool trapped) {
    const uint32_t colours = (1u << LAB_COLOURS) - 1;
    uint32_t spare = colours, latest = d->rooms;
    int32_t doorless_tenths = length == 1 ? 8 : length == 2 ? 5 : 0;
    for (int32_t i = 0; i < length; i++) {
        if (hl_rng_below(d->rng, 10) < doorless_tenths) {
            latest = lab_add_room(d, latest, LAB_PASSAGE);
            doorless_tenths = 0;
        }
        int32_t colour = lab_pick(d, spare);
        spare &= ~(1u << colour);
        bool onward = lab_coin(d) && lab_best_links(d, latest);
        lab_add_object(d, onward ? d->rooms : latest, colour);
        latest =
            lab_add_room(d, onward || (i == length - 1 && !trapped) ? latest : d->rooms, colour);
    }
    lab_add_object(d, latest, LAB_GOAL);

    uint32_t on_the_way = d->rooms & ~latest, chain = colours & ~spare;
    lab_add_room(d, on_the_way, lab_pick(d, chain));
    if (trapped) {
        int32_t door = hl_rng_below(d->rng, length - 1);
        int32_t key = door + 1 + hl_rng_below(d->rng, length - 1 - door);
        lab_add_object(d, lab_add_room(d, on_the_way, d->level->objects[door]),
                       d->level->objects[key]);
    }
    if (lab_coin(d)) lab_add_room(d, on_the_way, lab_pick(d, spare));
    uint32_t keyless = 0;
    for (int32_t i = 0; i < 2; i++) keyless |= lab_add_shortcut(d, spare);
    if (lab_coin(d)) lab_add_shortcut(d, chain);
    if (lab_coin(d) && spare & ~keyless)
        lab_add_object(d, on_the_way, lab_pick(d, spare & ~keyless));
}

HL_FN void lab_lay_floor(Lab *s, LabCell cell) {
    s->floor.words[cell.column / 4] |= 1u << (cell.column % 4 * 8 + cell.row);
}

// `s` has no floor yet.
HL_FN void lab_build_puzzle(Lab *s, HlRng *rng) {
    // These two outlast a void layout, or long chains, which need more space, would be rarer.
    int32_t length = 1 + hl_rng_below(rng, 3);
    bool trapped = hl_rng_below(rng, 2) && length > 1;
    LabDraft draft;
    do {
        int32_t start = hl_rng_below(rng, LAB_ROOMS);
        LabDraft blank = {s, rng, start, 0, 1u << start, 0, false};
        draft = blank;
        for (int32_t link = 0; link < LAB_LINKS; link++) s->links[link] = LAB_UNLINKED;
        for (int32_t i = 0; i < LAB_OBJECTS; i++) s->objects[i] = LAB_NOTHING, s->corners[i] = 0;
        lab_draft(&draft, length, trapped);
    } while (draft.cramped);

    s->present = (1u << draft.objects) - 1;
    for (int32_t i = 0; i < 6 * LAB_ROOMS; i++)
        if (draft.rooms >> i / 6 & 1) lab_lay_floor(s, lab_room_cell(i / 6, i % 3, i / 3 % 2));
    for (int32_t link = 0; link < LAB_LINKS; link++)
        if (s->links[link] != LAB_UNLINKED) lab_lay_floor(s, lab_link_cell(link));

    int32_t spot = hl_rng_below(rng, 4); // the upper row, or the middle of the lower
    LabCell cell = lab_room_cell(draft.start, spot < 3 ? spot : 1, spot < 3);
    lab_spawn(s, lab_middle(cell.column), lab_middle(cell.row), rng);
}

#endif
