#include "tools/report/series.h"

#include <math.h>

// A rate is taken over at least this part of the run, since short iterations are timed coarsely.
enum { RATE_PARTS = 32 };

// Merges it into the last slice if both lie in the same interval of steps.
static void append(Series *s, Slice next) {
    Slice *last = &s->slices[s->count ? s->count - 1 : 0];
    if (!s->count || s->width == 0 ||
        floor(last->at[AGAINST_STEPS] / s->width) != floor(next.at[AGAINST_STEPS] / s->width)) {
        s->slices[s->count++] = next;
        return;
    }
    last->rows += next.rows;
    double share = next.rows / last->rows;
    for (int i = 0; i < AGAINST_COUNT; i++) last->at[i] += share * (next.at[i] - last->at[i]);
    last->mean += share * (next.mean - last->mean);
    last->low = fmin(last->low, next.low);
    last->high = fmax(last->high, next.high);
}

void series_add(Series *s, double steps, double seconds, double value) {
    if (!(fabs(value) < SERIES_LIMIT && steps < SERIES_LIMIT && fabs(seconds) < SERIES_LIMIT))
        return;
    while (s->count == SERIES_SLICES) {
        s->width = s->width > 0 ? 2 * s->width : 1;
        s->count = 0;
        for (int i = 0; i < SERIES_SLICES; i++) append(s, s->slices[i]);
    }
    append(s, (Slice){{steps, seconds}, value, value, value, 1});
    s->last = value;
}

void series_rate(Series *rate, const Series *clock) {
    double steps = 0, seconds = 0;
    for (const Slice *slice = clock->slices; slice < clock->slices + clock->count; slice++) {
        double taken = slice->at[AGAINST_SECONDS] - seconds;
        if (taken <= 0 || taken < clock->slices[clock->count - 1].at[AGAINST_SECONDS] / RATE_PARTS)
            continue;
        double gained = slice->at[AGAINST_STEPS] - steps;
        steps = slice->at[AGAINST_STEPS], seconds = slice->at[AGAINST_SECONDS];
        series_add(rate, steps, seconds, gained / taken);
    }
}
