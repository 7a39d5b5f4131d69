#include "tests/support/lab_player.h"

#include <math.h>
#include <string.h>

// Cells are numbered with a border around the map.
enum { PITCH = 10, CELLS = 13 * PITCH, MOST_DOORS = 5, NONE = -1 };

static int cell_at(const double *at) {
    return ((int)at[0] / 100 + 1) * PITCH + (int)at[1] / 100 + 1;
}

// For each cell, the first one on a shortest walk there, or 0. Objects and locked doors end a walk.
static void explore(const Tour *tour, uint8_t *first) {
    bool open[CELLS] = {0}, ends[CELLS] = {0};
    for (int column = 0; column < 11; column++)
        memcpy(&open[(column + 1) * PITCH + 1], tour->floor[column], sizeof tour->floor[column]);
    for (int i = 0; i < tour->prop_count; i++)
        ends[cell_at(tour->props[i].at)] = !tour->props[i].gone;
    for (int i = 0; i < tour->gate_count; i++)
        ends[cell_at(tour->gates[i].at)] = !tour->gates[i].opened;

    int start = cell_at(tour->at), queue[CELLS] = {start}, count = 1;
    memset(first, 0, CELLS);
    first[start] = (uint8_t)start;
    for (int i = 0; i < count; i++)
        for (int side = 0; side < 4; side++) {
            int next = queue[i] + (int[]){1, -1, PITCH, -PITCH}[side];
            if (!open[next] || first[next]) continue;
            first[next] = i ? first[queue[i]] : (uint8_t)next;
            if (!ends[next]) queue[count++] = next;
        }
}

// The next cell on a way to the goal through at most so many doors, or 0. What can be reached
// only grows, so the player is left standing where it is. A key is only taken to be used next.
static int search(const Tour *tour, int doors, bool must_open) {
    uint8_t first[CELLS];
    explore(tour, first);
    for (int i = 0; i < tour->gate_count && doors > 0; i++) {
        const Gate *gate = &tour->gates[i];
        if (gate->opened || gate->colour != tour->held || !first[cell_at(gate->at)]) continue;
        Tour after = *tour;
        after.gates[i].opened = 1, after.held = NONE;
        if (search(&after, doors - 1, false)) return first[cell_at(gate->at)];
    }
    for (int i = 0; i < tour->prop_count; i++) {
        const Prop *prop = &tour->props[i];
        if (prop->gone || !first[cell_at(prop->at)]) continue;
        if (prop->kind == 'g') return first[cell_at(prop->at)];
        if (doors == 0 || must_open) continue;
        Tour after = *tour;
        after.props[i].gone = true, after.held = prop->colour;
        if (search(&after, doors, true)) return first[cell_at(prop->at)];
    }
    return 0;
}

int tour_solve(const Tour *tour) {
    for (int doors = 0; doors <= MOST_DOORS; doors++)
        if (search(tour, doors, false)) return doors;
    return NONE;
}

static int steer(const Tour *tour, double x, double y) {
    double bearing = atan2(y - tour->at[1], x - tour->at[0]) * 180 / M_PI;
    double left = remainder(bearing - tour->degrees, 360);
    if (fabs(left) > 30) return left > 0 ? 4 : 5;
    return left > 5 ? 6 : left < -5 ? 7 : 0;
}

static double distance_to(const Tour *tour, const Prop *prop) {
    if (prop->kind != 'a' || prop->gone) return INFINITY;
    return hypot(prop->at[0] - tour->at[0], prop->at[1] - tour->at[1]);
}

int tour_advice(const Tour *tour) {
    if (tour->arena) {
        const Prop *nearest = tour->props;
        for (int i = 1; i < tour->prop_count; i++)
            if (distance_to(tour, &tour->props[i]) < distance_to(tour, nearest))
                nearest = &tour->props[i];
        return steer(tour, nearest->at[0], nearest->at[1]);
    }
    int cell = 0;
    for (int doors = 0; !cell && doors <= MOST_DOORS; doors++) cell = search(tour, doors, false);
    int column = cell / PITCH, row = cell % PITCH;
    return cell ? steer(tour, 100 * column - 50, 100 * row - 50) : 8;
}
