#include "train/sweep/sampler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/device/kernel.h"
#include "train/sweep/mixture.h"

enum { CANDIDATES = 24, MOST_GOOD = 25, EVEN_DRAWS = 64 };

static bool is_better(const Observation *a, const Observation *b) {
    if (a->progress != b->progress) return a->progress > b->progress;
    return a->score != b->score ? a->score > b->score : a < b;
}

// The worst of the best tenth, or NULL if too few have ended.
static const Observation *last_good(const Observation *seen, int32_t count) {
    int32_t ended = 0;
    for (int32_t i = 0; i < count; i++) ended += seen[i].progress != PROGRESS_PENDING;
    if (ended < SAMPLER_STARTUP) return NULL;
    const Observation *last = NULL;
    for (int32_t place = 0; place < MIN(DIVIDE_UP(ended, 10), MOST_GOOD); place++) {
        const Observation *next = NULL;
        for (const Observation *o = seen; o < seen + count; o++)
            if ((!last || is_better(last, o)) && (!next || is_better(o, next))) next = o;
        last = next;
    }
    return last;
}

static bool is_taken(const PointSet *taken, const double *point) {
    return taken && points_has(taken, point);
}

// Draws candidates from the good trials' mixture, and keeps the one with the highest density ratio
// good / rest. False if all are taken.
static bool propose(const Mixture *good, const Mixture *rest, const PointSet *taken, HlRng *rng,
                    double *point) {
    double best = -INFINITY, candidate[SPACE_MAX_DIMENSIONS];
    bool found = false;
    for (int i = 0; i < CANDIDATES; i++) {
        mixture_sample(good, rng, candidate);
        if (is_taken(taken, candidate)) continue;
        double gain = mixture_log_density(good, candidate) - mixture_log_density(rest, candidate);
        if (found && gain <= best) continue;
        best = gain, found = true;
        memcpy(point, candidate, sizeof *point * (size_t)good->space->count);
    }
    return found;
}

// Draws uniformly. In a nearly exhausted space, rejection sampling would take too long.
static void draw_evenly(const Space *space, PointSet *taken, HlRng *rng, double *point) {
    for (int i = 0; i < EVEN_DRAWS; i++) {
        mixture_sample_evenly(space, rng, point);
        if (!is_taken(taken, point)) return;
    }
    points_first_left(taken, point);
}

// `taken` may be NULL. Taking any point but the one that this draws does not change the draw, so
// it does not matter which later trials had started when a sweep was interrupted.
static bool draw(const Space *space, PointSet *taken, const Observation *seen, int32_t count,
                 uint64_t seed, int64_t trial, double *point, Error *error) {
    HlRng rng = hl_rng(seed, RANDOM_SWEEP, 0, (uint64_t)trial);
    const Observation *border = last_good(seen, count);
    if (!border) return draw_evenly(space, taken, &rng, point), true;

    const double *good_points[MOST_GOOD], **rest_points = malloc(sizeof(void *) * (size_t)count);
    if (!rest_points) return FAIL_RUNTIME(error, "out of memory");
    int32_t goods = 0, rests = 0;
    for (const Observation *o = seen; o < seen + count; o++)
        if (is_better(border, o)) rest_points[rests++] = o->point;
        else good_points[goods++] = o->point;
    Mixture good = {0}, rest = {0};
    bool ok = mixture_fit(&good, space, good_points, goods, error) &&
              mixture_fit(&rest, space, rest_points, rests, error);
    if (ok && !propose(&good, &rest, taken, &rng, point)) draw_evenly(space, taken, &rng, point);
    mixture_release(&good);
    mixture_release(&rest);
    free(rest_points);
    return ok;
}

bool sampler_suggest(const Space *space, const Observation *seen, int32_t count, uint64_t seed,
                     int64_t trial, double *point, Error *error) {
    return draw(space, NULL, seen, count, seed, trial, point, error);
}

bool sampler_suggest_new(PointSet *taken, const Observation *seen, int32_t count, uint64_t seed,
                         int64_t trial, double *point, Error *error) {
    if (!draw(taken->space, taken, seen, count, seed, trial, point, error)) return false;
    points_add(taken, point);
    return true;
}
