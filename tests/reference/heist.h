// Heist's levels and motion, restated with plain grids and lists and a whole MT19937.
#ifndef TESTS_REFERENCE_HEIST_H
#define TESTS_REFERENCE_HEIST_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t words[624];
    int used;
} Mersenne;

void mersenne_seed(Mersenne *m, uint32_t seed);
uint32_t mersenne_next(Mersenne *m);

typedef struct {
    char kind; // 'd', 'k' or 'g' for a door, a key or the gem
    int colour;
    float at[2];
    bool gone;
} Thing;

typedef struct {
    bool fork;
    int side;
    bool floor[23][23]; // [x][y]
    Thing things[7];
    int count;
    float at[2], speed[2];
    bool held[3];
    bool ending, done; // the gem was taken in the last step, or in any
    Mersenne random;
    bool ignores_ties; // breaks the rules: x goes first in every tie
} Burglary;

void burglary_start(Burglary *b, const char *mode, uint32_t level);
// Returns the reward.
float burglary_step(Burglary *b, int action);
bool burglary_is_floor(const Burglary *b, int x, int y);
// Of a thing's box, along an axis.
float burglary_half_size(const Thing *thing, int axis);
// The next action on the way to the first key that is not held, or else to the gem; -1 if locked
// doors bar the way.
int burglary_advice(const Burglary *b);

#endif
