// The points of a space that trials have taken, and those that are left. Choices with equal values
// are one point, and a real range has the numbers of six digits.
#ifndef TRAIN_SWEEP_POINTS_H
#define TRAIN_SWEEP_POINTS_H

#include "train/sweep/space.h"

// It starts as zeros, and can be released at any stage.
typedef struct {
    const Space *space;
    json_t *taken;                            // as keys
    int32_t *originals[SPACE_MAX_DIMENSIONS]; // for each choice, the first with its value
    double cursor[SPACE_MAX_DIMENSIONS];      // all points before it are taken
} PointSet;

bool points_open(PointSet *set, const Space *space, Error *error);
void points_release(PointSet *set);

bool points_has(const PointSet *set, const double *point);
void points_add(PointSet *set, const double *point);

// The first point that is not taken, in lexicographic order. False if there is none.
bool points_first_left(PointSet *set, double *point);
// How many are not taken, or `most` if there are more.
int32_t points_count_left(const PointSet *set, int32_t most);

#endif
