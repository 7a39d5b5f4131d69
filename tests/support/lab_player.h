// A scripted player of the first-person levels. It knows the map, but not how it was generated.
#ifndef TESTS_SUPPORT_LAB_PLAYER_H
#define TESTS_SUPPORT_LAB_PLAYER_H

#include "tests/reference/lab.h"

// The fewest doors to open on the way to a puzzle's goal, or -1 if it cannot be reached.
int tour_solve(const Tour *tour);
// An action to hold for four frames: towards the nearest apple, or along a puzzle's solution.
int tour_advice(const Tour *tour);

#endif
