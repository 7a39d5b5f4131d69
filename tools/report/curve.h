// The mean of some runs' series, and their spread.
#ifndef TOOLS_REPORT_CURVE_H
#define TOOLS_REPORT_CURVE_H

#include <stdbool.h>

#include "tools/report/series.h"

typedef struct {
    double x, y;
    double low, high; // over the runs, and over the rows that the point stands for
    bool partial;     // some run has not begun here, or has ended
} CurvePoint;

// Writes up to `most` points, from 2 to SERIES_SLICES, and returns how many. They lie where the
// series have slices, and each series counts from its first slice to its last. None may be empty.
int curve_fit(CurvePoint *points, int most, const Series *const *series, int count,
              Against against);

#endif
