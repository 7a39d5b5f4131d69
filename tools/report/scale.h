// One axis of a chart: its ends, and its ticks at round values.
#ifndef TOOLS_REPORT_SCALE_H
#define TOOLS_REPORT_SCALE_H

#include "base/text.h"

typedef enum { SCALE_LINEAR, SCALE_WHOLE, SCALE_SECONDS, SCALE_LOG, SCALE_CHOICES } ScaleKind;

enum { SCALE_MAX_TICKS = 16 };

typedef struct {
    ScaleKind kind;
    const json_t *choices; // the labels of 0, 1, ... on SCALE_CHOICES
    double low, high;
    struct {
        double value;
        ShortText label;
    } ticks[SCALE_MAX_TICKS];
    int tick_count;
} Scale;

// A scale with an empty range.
Scale scale_of(ScaleKind kind);
void scale_cover(Scale *scale, double value); // NaN is passed over

// Chooses about `ticks` ticks, up to 6, and leaves the fraction `margin` free at each end.
void scale_settle(Scale *scale, int ticks, double margin);

// From 0 at the low end to 1 at the high one.
double scale_place(const Scale *scale, double value);

#endif
