// Builds a level on one lane, using the same random numbers as procgen, in the same order.
//
// A set of maze cells is an array of row masks: cell (x, y) is bit x of row y + 1, and goes by the
// number 32 (y + 1) + x. The rows below and above the maze stay empty. Ascending numbers are then
// procgen's scan order.
#ifndef SIM_ENVS_HEIST_LEVEL_H
#define SIM_ENVS_HEIST_LEVEL_H

#include "sim/envs/heist/state.h"
#include "sim/envs/heist/twister.h"
#include "sim/hints.h"

enum { MAZE_ROWS = HEIST_MAX_SIDE + 2, MAZE_ROOMS = (HEIST_MAX_SIDE + 1) / 2 };

typedef struct {
    uint32_t twister[TWISTER_WORDS];
    uint32_t floors[MAZE_ROWS];
    uint32_t doors[MAZE_ROWS];   // those that have no colour yet
    uint32_t choices[MAZE_ROWS]; // for the next pick
    uint32_t known[MAZE_ROWS], layer[MAZE_ROWS];
    uint8_t parents[MAZE_ROOMS * 16]; // of the rooms, which go by 16 (x / 2) + y / 2
} Maze;

HL_FN bool maze_has(const uint32_t *set, int32_t cell) { return set[cell >> 5] >> (cell & 31) & 1; }

HL_FN void maze_add(uint32_t *set, int32_t cell) { set[cell >> 5] |= 1u << (cell & 31); }

HL_FN void maze_remove(uint32_t *set, int32_t cell) { set[cell >> 5] &= ~(1u << (cell & 31)); }

// The cells of a row that adjoin the set.
HL_FN uint32_t maze_beside(const uint32_t *set, int32_t row) {
    return set[row] << 1 | set[row] >> 1 | set[row - 1] | set[row + 1];
}

// One of the set's `count` members, at random.
HL_FN int32_t maze_pick(const uint32_t *set, int32_t count, Twister *twister) {
    int32_t rank = twister_below(twister, count), row = 0, bit = 0;
    for (; rank >= bits_count(set[row]); row++) rank -= bits_count(set[row]);
    for (int32_t half = 16; half > 0; half /= 2)
        if (bits_count(set[row] & ((1u << (bit + half)) - 1)) <= rank) bit += half;
    return 32 * row + bit;
}

HL_FN int32_t maze_root(uint8_t *parents, int32_t room) {
    while (parents[room] != room) room = parents[room] = parents[parents[room]];
    return room;
}

// Kruskal's algorithm. The connectors wait in lines of 16 bits, one line for each x: first the odd
// ones, which join rooms left and right, then the even ones.
HL_FN void maze_carve(Maze *maze, int32_t side, Twister *twister) {
    int32_t rooms = (side + 1) / 2;
    for (int32_t line = 0; line < side; line++)
        maze->choices[line / 2] |= ((1u << (rooms - (line >= rooms - 1))) - 1) << line % 2 * 16;
    for (int32_t room = 0; room < 16 * rooms; room++) maze->parents[room] = (uint8_t)room;
    for (int32_t row = 1; row <= side; row += 2)
        maze->floors[row] = 0x55555555u & ((1u << side) - 1);

    int32_t left = 2 * rooms * (rooms - 1);
    for (int32_t parts = rooms * rooms; parts > 1; left--) {
        int32_t connector = maze_pick(maze->choices, left, twister);
        maze_remove(maze->choices, connector);
        bool upright = connector >= 16 * (rooms - 1);
        int32_t room = connector - (upright ? 16 * (rooms - 1) : 0);
        int32_t one = maze_root(maze->parents, room);
        int32_t other = maze_root(maze->parents, room + (upright ? 1 : 16));
        if (one == other) continue;
        maze->parents[one] = (uint8_t)other;
        maze_add(maze->floors, 32 * (room % 16 * 2 + 1) + room / 16 * 2 + (upright ? 32 : 1));
        parts--;
    }
    for (; left > 0; left--) twister_next(twister);
}

// Puts doors on cells where three or four corridors meet, and returns how many there was room for.
HL_FN int32_t maze_add_doors(Maze *maze, int32_t side, int32_t doors, Twister *twister) {
    int32_t count = 0;
    for (int32_t row = 1; row <= side; row++) {
        uint32_t here = maze->floors[row], left = here << 1, right = here >> 1;
        uint32_t below = maze->floors[row - 1], above = maze->floors[row + 1];
        maze->choices[row] =
            here & ((left & right & (below | above)) | (below & above & (left | right)));
        count += bits_count(maze->choices[row]);
    }
    maze->choices[0] = 0;
    if (doors > count) {
        for (int32_t row = 1; row <= side; row++) maze->doors[row] = maze->choices[row];
        return count;
    }
    for (int32_t i = 0; i < doors; i++) {
        int32_t cell = maze_pick(maze->choices, count - i, twister);
        maze_remove(maze->choices, cell);
        maze_add(maze->doors, cell);
    }
    return doors;
}

HL_FN int32_t maze_pick_start(Maze *maze, int32_t side, Twister *twister) {
    int32_t count = 0, cell;
    for (int32_t row = 1; row <= side; row++) {
        maze->choices[row] = maze->floors[row] & ~maze->doors[row];
        count += bits_count(maze->choices[row]);
    }
    do cell = maze_pick(maze->choices, count, twister);
    while (maze_beside(maze->doors, cell >> 5) >> (cell & 31) & 1);
    return cell;
}

// The first door beside the layer, by procgen's order of cells and of neighbours; 0 if none is.
HL_FN int32_t maze_first_door(const Maze *maze, int32_t side) {
    for (int32_t row = 1; row <= side; row++) {
        uint32_t cells = maze->layer[row] & maze_beside(maze->doors, row);
        if (!cells) continue;
        int32_t cell = 32 * row + bits_lowest(cells);
        if (maze_has(maze->doors, cell - 1)) return cell - 1;
        if (maze_has(maze->doors, cell - 32)) return cell - 32;
        return maze_has(maze->doors, cell + 32) ? cell + 32 : cell + 1;
    }
    return 0;
}

// Spreads the known cells as far as the doors, a layer at a time. Leaves those that it adds as the
// choices, and returns their number. Sets *door, if it is 0, to the first door that it meets.
HL_FN int32_t maze_flood(Maze *maze, int32_t side, int32_t *door) {
    for (int32_t row = 1; row <= side; row++) {
        maze->layer[row] = maze->known[row];
        maze->choices[row] = maze->floors[row] & ~maze->known[row];
    }
    for (uint32_t grown = 1; grown;) {
        if (*door == 0) *door = maze_first_door(maze, side);
        grown = 0;
        uint32_t below = 0;
        for (int32_t row = 1; row <= side; row++) {
            uint32_t here = maze->layer[row];
            uint32_t reached = (here << 1 | here >> 1 | below | maze->layer[row + 1]) &
                               maze->floors[row] & ~(maze->doors[row] | maze->known[row]);
            maze->layer[row] = reached;
            maze->known[row] |= reached;
            grown |= reached;
            below = here;
        }
    }
    int32_t count = 0;
    for (int32_t row = 1; row <= side; row++)
        count += bits_count(maze->choices[row] &= maze->known[row]);
    return count;
}

// Keeps the first `count` items and the new one sorted by x, then y, which is procgen's order of
// creation. Until heist_place, an item's position is its cell of the maze.
HL_FN void heist_add_item(Heist *s, int32_t count, int32_t cell, int32_t kind, int32_t colour) {
    HeistItem item = {(float)(cell & 31), (float)((cell >> 5) - 1), (int16_t)kind, (int16_t)colour};
    for (; count > 0; count--) {
        HeistItem before = s->items[count - 1];
        if (32.0f * before.x + before.y < 32.0f * item.x + item.y) break;
        s->items[count] = before;
    }
    s->items[count] = item;
}

// Each key goes in the region that the door before it opens, and the gem in the last.
HL_FN void heist_hide_items(Heist *s, Maze *maze, int32_t side, int32_t doors, Twister *twister) {
    for (int32_t i = 0; i < HEIST_ITEMS; i++) s->items[i].kind = HEIST_GONE;
    for (int32_t colour = 0; colour <= doors; colour++) {
        bool last = colour == doors;
        int32_t door = last ? -1 : 0, count = maze_flood(maze, side, &door);
        int32_t cell = maze_pick(maze->choices, count, twister);
        heist_add_item(s, 2 * colour, cell, last ? HEIST_GEM : HEIST_KEY, last ? 0 : colour);
        if (last) break;
        heist_add_item(s, 2 * colour + 1, door, HEIST_DOOR, colour);
        maze_remove(maze->doors, door);
        maze_add(maze->known, door);
    }
}

// Sets the maze somewhere in a solid world.
HL_FN void heist_place(Heist *s, const Maze *maze, int32_t side, int32_t world, int32_t start,
                       Twister *twister) {
    int32_t left = twister_below(twister, world - side + 1);
    int32_t bottom = twister_below(twister, world - side + 1);
    for (int32_t row = 0; row < HEIST_ROWS; row++) s->floors[row] = 0;
    for (int32_t y = 0; y < side; y++)
        s->floors[HEIST_MARGIN + bottom + y] = maze->floors[y + 1] << (HEIST_MARGIN + left);
    for (HeistItem *item = s->items; item < s->items + HEIST_ITEMS && item->kind; item++) {
        bool door = item->kind == HEIST_DOOR;
        item->x = (door ? 0.5f : 0.25f * twister_unit(twister) + 0.375f) + (item->x + (float)left);
        item->y =
            (door ? 0.5f : 0.25f * twister_unit(twister) + 0.375f) + (item->y + (float)bottom);
    }
    HeistBody player = {(float)(left + (start & 31)) + 0.5f, (float)(bottom + (start >> 5)) - 0.5f,
                        0.0f, 0.0f};
    s->player = player;
}

SIM_APART void heist_build_level(Heist *s, int32_t mode, uint32_t level, Maze *maze) {
    Twister twister = twister_start(maze->twister, level);
    s->background_shift = (int16_t)(twister_next(&twister) >> 27);
    s->background = (int16_t)twister_below(&twister, 9);
    twister_next(&twister);
    twister_next(&twister);

    // The fork has one size of maze and three keys, and samples neither.
    int32_t world = heist_side(mode), difficulty = 6, doors = HEIST_COLOURS;
    if (mode != HEIST_FORK) {
        difficulty = twister_below(&twister, (world - 3) / 2);
        doors = twister_below(&twister, mode == HEIST_MEMORY ? 4 : 2);
        if (mode != HEIST_MEMORY) doors += difficulty;
        if (doors > HEIST_COLOURS) doors = HEIST_COLOURS;
    }
    int32_t side = 5 + 2 * difficulty;

    for (int32_t row = 0; row < side + 2; row++)
        maze->floors[row] = maze->doors[row] = maze->choices[row] = maze->known[row] =
            maze->layer[row] = 0;
    maze_carve(maze, side, &twister);
    doors = maze_add_doors(maze, side, doors, &twister);
    int32_t start = maze_pick_start(maze, side, &twister);
    maze_add(maze->known, start);
    heist_hide_items(s, maze, side, doors, &twister);
    heist_place(s, maze, side, world, start, &twister);
    s->level = level;
    s->level_draws = twister.draws;
}

#endif
