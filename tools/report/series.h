// A column of a log, downsampled as it is read, so that it takes constant memory.
#ifndef TOOLS_REPORT_SERIES_H
#define TOOLS_REPORT_SERIES_H

#include <stdint.h>

enum { SERIES_SLICES = 256 };

// Numbers beyond this are left out, so that no sum or axis overflows.
#define SERIES_LIMIT 1e100

typedef enum { AGAINST_STEPS, AGAINST_SECONDS, AGAINST_COUNT } Against;

// Consecutive rows, merged into one point.
typedef struct {
    double at[AGAINST_COUNT], mean; // means over them
    double low, high, rows;
} Slice;

// It starts as zeros. Each row is a slice until the array is full; from then on, a slice merges the
// rows of one interval of `width` steps, which doubles as needed.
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
