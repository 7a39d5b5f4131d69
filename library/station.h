// What environments and policies both have: a device of their own, and the host's copy of a batch's
// views and actions.
#ifndef LIBRARY_STATION_H
#define LIBRARY_STATION_H

#include "library/spaces.h"

enum { STATION_MAX_COUNT = 1 << 24 };

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    HlSpaces spaces;
    int32_t count;
    Device device;
    Queue queue;
    Memory memory;
    float *views;
    HlAction *actions;
    size_t view_bytes, action_bytes; // of all instances
} Station;

bool station_open(Station *station, int32_t count, const char *device, int32_t threads,
                  Error *error);
// Once the spaces are known and the plan is complete.
bool station_commit(Station *station, Error *error);
// Leaves the task to its owner.
void station_close(Station *station);

static inline float *station_view(const Station *station, int64_t instance) {
    return view_row(&station->spaces.task.view, station->views, instance);
}

#endif
