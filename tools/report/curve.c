#include "tools/report/curve.h"

#include <math.h>

enum { FRINGE_PARTS = 20 };

// Picks an x for each of `most` equal intervals that holds a slice: its first, or the very last.
static int choose_places(CurvePoint *points, int most, const Series *const *series, int count,
                         Against against) {
    double first = INFINITY, last = -INFINITY, places[SERIES_SLICES];
    for (int i = 0; i < count; i++)
        for (int k = 0; k < series[i]->count; k++) {
            first = fmin(first, series[i]->slices[k].at[against]);
            last = fmax(last, series[i]->slices[k].at[against]);
        }
    for (int part = 0; part < most; part++) places[part] = NAN;
    for (int i = 0; i < count; i++)
        for (int k = 0; k < series[i]->count; k++) {
            double x = series[i]->slices[k].at[against];
            int part = x == last ? most - 1 : (int)((x - first) / (last - first) * (most - 1));
            places[part] = fmin(places[part], x);
        }
    int used = 0;
    for (int part = 0; part < most; part++)
        if (!isnan(places[part]))
            points[used++] = (CurvePoint){places[part], 0, INFINITY, -INFINITY, false};
    return used;
}

static void scale_for_ranks(CurvePoint *point, double low, double high) {
    point->low = fmin(point->low, low);
    point->high = fmax(point->high, high);
}

// Interpolates linearly between slices.
static void add_series(CurvePoint *points, int used, const Series *s, Against against, int *runs) {
    const Slice *next = s->slices, *end = s->slices + s->count;
    for (int i = 0; i < used; i++) {
        CurvePoint *point = &points[i];
        // Slices that got no point of their own still show their extremes.
        for (; next < end && next->at[against] < point->x; next++)
            if (i > 0 && next->at[against] > point[-1].x)
                scale_for_ranks(point - 1, next->low, next->high);
        bool exact = next < end && next->at[against] == point->x;
        if (!exact && (next == s->slices || next == end)) {
            point->partial = true;
            continue;
        }
        double y = next->mean;
        if (!exact)
            y += (next[-1].mean - y) * (next->at[against] - point->x) /
                 (next->at[against] - next[-1].at[against]);
        scale_for_ranks(point, exact ? next->low : y, exact ? next->high : y);
        point->y += (y - point->y) / ++runs[i];
    }
}

// Seeds that train together start and end moments apart. A mean over those that are left would jump
// there, and say nothing about learning.
static void trim_fringes(const CurvePoint *points, int used, int *runs) {
    int first = 0, last = used - 1;
    while (first < used && points[first].partial) first++;
    if (first == used) return;
    while (points[last].partial) last--;
    double fringe = (points[used - 1].x - points[0].x) / FRINGE_PARTS;
    for (int i = 0; points[first].x - points[0].x < fringe && i < first; i++) runs[i] = 0;
    for (int i = last + 1; points[used - 1].x - points[last].x < fringe && i < used; i++)
        runs[i] = 0;
}

int curve_fit(CurvePoint *points, int most, const Series *const *series, int count,
              Against against) {
    int used = choose_places(points, most, series, count, against), runs[SERIES_SLICES] = {0};
    for (int i = 0; i < count; i++) add_series(points, used, series[i], against, runs);
    if (against == AGAINST_SECONDS) trim_fringes(points, used, runs);
    // If an edited log's seconds run backwards, some points may have no series.
    int kept = 0;
    for (int i = 0; i < used; i++)
        if (runs[i]) points[kept++] = points[i];
    return kept;
}
