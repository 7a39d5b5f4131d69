// A board network again, in doubles and plain loops.
#ifndef TESTS_REFERENCE_BOARDNET_H
#define TESTS_REFERENCE_BOARDNET_H

#include "kernels/nn/old/layout.h"

typedef struct {
    const BoardNet *net;
    int32_t rows;
    const float *boards; // [rows][cells], of one plane
    // In training, statistics are those of the rows.
    bool trains;
    double *statistics; // gets those, at the places of the running ones; or NULL
    // For dense units with dropout: [rows][channels] as the device had them, where 0 was dropped.
    const float *survivors[BOARDNET_MAX_UNITS];
    double dropout;
    int64_t active, dropped; // are counted over those
} PlainNetwork;

// Gives [rows][moves + 1], which the caller frees.
double *plain_network_run(PlainNetwork *network, const double *parameters);

#endif
