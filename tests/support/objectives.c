#include "tests/support/objectives.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_DIMENSIONS = 6 };

static double branin(const double *x) {
    double valley = x[1] - 5.1 / (4 * M_PI * M_PI) * x[0] * x[0] + 5 / M_PI * x[0] - 6;
    return valley * valley + 10 * (1 - 1 / (8 * M_PI)) * cos(x[0]) + 10;
}

// Hartmann's, in six dimensions.
static double hartmann(const double *x) {
    static const struct {
        double depth, steepness[6], centre[6];
    } wells[] = {
        {1.0, {10, 3, 17, 3.5, 1.7, 8}, {0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886}},
        {1.2, {0.05, 10, 17, 0.1, 8, 14}, {0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991}},
        {3.0, {3, 3.5, 1.7, 10, 17, 8}, {0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650}},
        {3.2, {17, 8, 0.05, 10, 0.1, 14}, {0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381}}};
    double height = 0;
    for (int i = 0; i < 4; i++) {
        double distance = 0;
        for (int j = 0; j < 6; j++)
            distance += wells[i].steepness[j] * pow(x[j] - wells[i].centre[j], 2);
        height -= wells[i].depth * exp(-distance);
    }
    return height;
}

// Every other kind of range.
static double mixed(const double *x) {
    return pow(log10(x[0]) + 3, 2) + fabs(x[1] - 7) / 4 + fabs(log2(x[2]) - 6) + (x[3] != 2);
}

#define UNIT "{\"linear\": [0, 1]}"

const Objective objectives[] = {
    {"branin", "{\"a\": {\"linear\": [-5, 10]}, \"b\": {\"linear\": [0, 15]}}", branin, 0.397887},
    {"hartmann",
     "{\"a\": " UNIT ", \"b\": " UNIT ", \"c\": " UNIT ", \"d\": " UNIT ", \"e\": " UNIT
     ", \"f\": " UNIT "}",
     hartmann, -3.32237},
    {"mixed",
     "{\"a\": {\"log\": [1e-8, 1]}, \"b\": {\"integer\": [1, 20]}, "
     "\"c\": {\"log_integer\": [16, 2048]}, \"d\": [0, 1, 2, 3, 4]}",
     mixed, 0},
    {0}};

double objective_regret(const Objective *objective, bool learns, int32_t jobs, uint64_t seed) {
    Error error;
    json_t *optimizer = json_loads(objective->optimizer, 0, NULL);
    Space *space = calloc(1, sizeof *space);
    Observation *seen = calloc((size_t)jobs, sizeof *seen);
    double *points = calloc((size_t)jobs * MOST_DIMENSIONS, sizeof *points), lowest = INFINITY;
    bool ok = space && seen && points && space_read(space, optimizer, &error);
    for (int32_t i = 0; ok && i < jobs; i++) {
        double *point = points + (size_t)i * MOST_DIMENSIONS;
        ok = sampler_suggest(space, seen, learns ? i : 0, seed, i, point, &error);
        seen[i] = (Observation){point, 0, -objective->height(point)};
        lowest = fmin(lowest, -seen[i].score);
    }
    if (space) space_release(space);
    free(space);
    free(seen);
    free(points);
    json_decref(optimizer);
    return ok ? lowest - objective->least : NAN;
}
