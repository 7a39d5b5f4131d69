// A column of a log, thinned as it is read, so that a log of any length takes the same room.
#ifndef TOOLS_REPORT_SERIES_H
#define TOOLS_REPORT_SERIES_H

#include <stdint.h>

enum { SERIES_SLICES = 256 };

// Numbers beyond this are left out, so that no sum or axis overflows.
#define SERIES_LIMIT 1e100

typedef enum { AGAINST_STEPS, AGAINST_SECONDS, AGAINST_COUNT } Against;

// Neighbouring rows.
typedef struct {
    double at[AGAINST_COUNT], mean; // means over them
    double low, high, rows;
} Slice;

// It starts as zeros. Each row is a slice until there is no room; from then on, a slice has the
// rows of one stretch of `width` steps, which doubles as needed.
typedef struct {
    int count;
    double width;
    double last; // the latest value, as it was logged
    Slice slices[SERIES_SLICES];
} Series;

// Steps must rise from call to call. NaN is left out.
void series_add(Series *series, double steps, double seconds, double value);

// Steps a second, between neighbouring slices of a series that has every row.
void series_rate(Series *rate, const Series *clock);

#endif
