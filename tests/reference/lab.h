// The first-person levels' rules in double precision, with a list of solid rectangles for walls.
// It takes a puzzle's layout and the player's pose from the simulator, and shares no code with it.
#ifndef TESTS_REFERENCE_LAB_H
#define TESTS_REFERENCE_LAB_H

#include "sim/envs/lab/state.h"

typedef struct {
    double at[2];
    char kind; // 'a'pple, 'l'emon, 'k'ey or 'g'oal
    int colour;
    bool gone;
} Prop;

typedef struct {
    double at[2];
    int axis; // along which it bars the way
    int colour;
    int opened; // the frame, or 0
} Gate;

typedef struct {
    bool arena, floor[11][8];
    double at[2], velocity[2], degrees;
    bool grazed[2]; // it came so exactly to a wall that rounding decides whether it hit
    Prop props[23];
    Gate gates[12];
    int prop_count, gate_count;
    int held; // -1 for none
    int frame, goal_frame;
} Tour;

void tour_start(Tour *tour, bool arena, const Lab *s);
void tour_take_pose(Tour *tour, const Lab *s);
bool tour_is_floor(const Tour *tour, double x, double y);
// Whether the player's box overlaps a wall or a door.
bool tour_is_stuck(const Tour *tour);
// The first half of a frame. It leaves the velocity unrounded.
void tour_move(Tour *tour, int action);
// The second half. Returns the reward.
int tour_touch(Tour *tour);
// A frame whose movement is left to the simulator. Returns the reward.
int tour_follow(Tour *tour, const Lab *s);
// Restores the arena's fruit if the last apple is gone.
bool tour_restocks(Tour *tour);

#endif
