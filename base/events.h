// TensorBoard's event files: checksummed records that each hold one protocol buffer.
#ifndef BASE_EVENTS_H
#define BASE_EVENTS_H

#include <stdint.h>
#include <stdio.h>

// Both append one record; ferror tells of failure. wall_time is in seconds since 1970.
void events_write_version(FILE *file, double wall_time); // must come first in a file
// NaN values are left out.
void events_write_scalars(FILE *file, double wall_time, int64_t step, const char *const *tags,
                          const double *values, int count);

#endif
