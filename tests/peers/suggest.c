// Usage: peer-suggest TRIALS SEEDS
// Prints a line for each objective, sampler and seed, with how far the search ended above the
// minimum.
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/objectives.h"

int main(int argc, char **argv) {
    if (argc != 3) return fputs("usage: peer-suggest TRIALS SEEDS\n", stderr), 2;
    long trials = strtol(argv[1], NULL, 10), seeds = strtol(argv[2], NULL, 10);
    for (const Objective *o = objectives; o->name; o++)
        for (int learns = 0; learns < 2; learns++)
            for (long seed = 0; seed < seeds; seed++)
                printf("%s %s %.9g\n", o->name, learns ? "tpe" : "random",
                       objective_regret(o, learns, (int32_t)trials, (uint64_t)seed));
    return 0;
}
