#include "tests/reference/lab.h"

#include <math.h>

typedef struct {
    double at[2], half[2];
} Solid;

enum { MOST_SOLIDS = 9 + 12 };

static void stock(Tour *tour) {
    static const double apples[15][2] = {{288, -128},  {384, -240}, {64, -160}, {48, 56},
                                         {368, 80},    {352, -24},  {272, 64},  {72, -288},
                                         {-56, -48},   {288, -312}, {128, 144}, {480, -216},
                                         {-120, -224}, {-64, -440}, {432, 104}};
    static const double lemons[8][2] = {{8, -360}, {296, -208}, {392, -88}, {-48, -136},
                                        {144, 24}, {240, -424}, {-56, 88},  {232, 176}};
    tour->prop_count = 23;
    for (int i = 0; i < 23; i++) {
        const double *at = i < 15 ? apples[i] : lemons[i - 15];
        tour->props[i] = (Prop){.at = {at[0], at[1]}, .kind = i < 15 ? 'a' : 'l'};
    }
}

static void read_puzzle(Tour *tour, const Lab *s) {
    for (int column = 0; column < 11; column++)
        for (int row = 0; row < 8; row++)
            tour->floor[column][row] = ((const uint8_t *)s->floor.words)[column] >> row & 1;
    for (int i = 0; s->present >> i; i++) {
        int room = s->corners[i] / 2, column = room % 3, row = room / 3;
        tour->props[tour->prop_count++] =
            (Prop){.at = {400 * column + (s->corners[i] % 2 ? 250 : 50), 300 * row + 50},
                   .kind = s->objects[i] == LAB_GOAL ? 'g' : 'k',
                   .colour = s->objects[i]};
    }
    const uint8_t *link = s->links;
    for (int axis = 0; axis < 2; axis++)
        for (int row = 0; row < 3 - axis; row++)
            for (int column = 0; column < 2 + axis; column++, link++)
                if (*link < LAB_COLOURS)
                    tour->gates[tour->gate_count++] = (Gate){
                        .at = {400 * column + (axis ? 150 : 350), 300 * row + (axis ? 250 : 150)},
                        .axis = axis,
                        .colour = *link};
}

void tour_start(Tour *tour, bool arena, const Lab *s) {
    *tour = (Tour){.arena = arena, .held = -1};
    if (arena) stock(tour);
    else read_puzzle(tour, s);
    tour_take_pose(tour, s);
}

void tour_take_pose(Tour *tour, const Lab *s) {
    tour->at[0] = s->x, tour->at[1] = s->y;
    tour->velocity[0] = s->vx, tour->velocity[1] = s->vy;
    tour->degrees = s->heading / 1000.0;
}

bool tour_is_floor(const Tour *tour, double x, double y) {
    if (tour->arena) return x > -568 && x < 1016 && y > -760 && y < 568;
    return x >= 0 && x < 1100 && y >= 0 && y < 800 && tour->floor[(int)x / 100][(int)y / 100];
}

// Those that the player could meet in a frame.
static int list_solids(const Tour *tour, Solid *solids) {
    int count = 0;
    if (tour->arena) {
        solids[count++] = (Solid){{-568 - 50, 0}, {50, 2000}};
        solids[count++] = (Solid){{1016 + 50, 0}, {50, 2000}};
        solids[count++] = (Solid){{0, -760 - 50}, {2000, 50}};
        solids[count++] = (Solid){{0, 568 + 50}, {2000, 50}};
        return count;
    }
    for (int i = -1; i <= 1; i++)
        for (int j = -1; j <= 1; j++) {
            double x = 100 * (floor(tour->at[0] / 100) + i) + 50;
            double y = 100 * (floor(tour->at[1] / 100) + j) + 50;
            if (!tour_is_floor(tour, x, y)) solids[count++] = (Solid){{x, y}, {50, 50}};
        }
    for (const Gate *gate = tour->gates; gate < tour->gates + tour->gate_count; gate++)
        if (!gate->opened || (tour->frame - gate->opened) * 400 <= 100 * 60)
            solids[count++] =
                (Solid){{gate->at[0], gate->at[1]}, {gate->axis ? 50 : 6, gate->axis ? 6 : 50}};
    return count;
}

// Between the player's box and a solid. It is negative where their extents overlap.
static double gap(const Tour *tour, const Solid *solid, int axis) {
    return fabs(tour->at[axis] - solid->at[axis]) - solid->half[axis] - 15;
}

bool tour_is_stuck(const Tour *tour) {
    Solid solids[MOST_SOLIDS];
    for (int i = list_solids(tour, solids) - 1; i >= 0; i--)
        if (gap(tour, &solids[i], 0) < 0 && gap(tour, &solids[i], 1) < 0) return true;
    return false;
}

static void slide(Tour *tour, int axis) {
    Solid solids[MOST_SOLIDS];
    double way = copysign(1, tour->velocity[axis]), travel = 0.016 * fabs(tour->velocity[axis]);
    tour->grazed[axis] = false;
    for (int i = list_solids(tour, solids) - 1; i >= 0; i--) {
        const Solid *solid = &solids[i];
        bool ahead = way * (solid->at[axis] - tour->at[axis]) > 0 && gap(tour, solid, !axis) < 0;
        double room = gap(tour, solid, axis);
        if (!ahead) continue;
        tour->grazed[axis] |= room > 0 && tour->velocity[axis] != 0 && fabs(room - travel) < 1e-4;
        if (room >= travel) continue;
        travel = room;
        tour->velocity[axis] = 0;
    }
    tour->at[axis] += way * travel;
}

void tour_move(Tour *tour, int action) {
    // `bearing` is where it pushes, in degrees to the left of the heading.
    static const struct {
        int turn, pushes, bearing;
    } actions[9] = {{0, 1, 0},  {0, 1, 180}, {0, 1, 90}, {0, 1, -90}, {1, 0, 0},
                    {-1, 0, 0}, {1, 1, 0},   {-1, 1, 0}, {0, 0, 0}};
    tour->frame++;
    tour->degrees += 2.112 * actions[action].turn;

    double *v = tour->velocity, speed = hypot(v[0], v[1]);
    double slowed = fmax(0, speed - 6 * 0.016 * fmax(speed, 100));
    for (int axis = 0; speed > 0 && axis < 2; axis++) v[axis] *= slowed / speed;

    double angle = (tour->degrees + actions[action].bearing) * M_PI / 180;
    double d[2] = {cos(angle), sin(angle)};
    double gain = actions[action].pushes * fmin(fmax(320 - v[0] * d[0] - v[1] * d[1], 0), 51.2);
    for (int axis = 0; axis < 2; axis++) {
        v[axis] += gain * d[axis];
        slide(tour, axis);
    }
}

int tour_touch(Tour *tour) {
    int reward = 0;
    for (Prop *prop = tour->props; prop < tour->props + tour->prop_count; prop++) {
        double dx = tour->at[0] - prop->at[0], dy = tour->at[1] - prop->at[1];
        if (prop->gone || dx < -50 || dx > 44 || dy < -36 || dy > 36) continue;
        prop->gone = true;
        reward += prop->kind == 'g' ? 50 : prop->kind == 'l' ? -1 : 1;
        if (prop->kind == 'k') tour->held = prop->colour;
        if (prop->kind == 'g') tour->goal_frame = tour->frame;
    }
    for (Gate *gate = tour->gates; gate < tour->gates + tour->gate_count; gate++) {
        Solid cell = {{gate->at[0], gate->at[1]}, {50, 50}};
        if (gate->opened || gate->colour != tour->held || gap(tour, &cell, 0) > 0 ||
            gap(tour, &cell, 1) > 0)
            continue;
        gate->opened = tour->frame;
        tour->held = -1;
        reward++;
    }
    return reward;
}

int tour_follow(Tour *tour, const Lab *s) {
    tour->frame++;
    tour_take_pose(tour, s);
    return tour_touch(tour);
}

bool tour_restocks(Tour *tour) {
    if (!tour->arena) return false;
    for (int i = 0; i < tour->prop_count; i++)
        if (tour->props[i].kind == 'a' && !tour->props[i].gone) return false;
    stock(tour);
    return true;
}
