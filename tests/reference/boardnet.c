#include "tests/reference/boardnet.h"

#include <stdlib.h>

static double *doubles(int64_t count) {
    double *values = calloc((size_t)count, sizeof *values);
    if (!values) abort();
    return values;
}

// Maps have no padding here. A dense unit is a window as large as its map.
static double *multiply(const Unit *u, const double *parameters, const double *in, Extent from,
                        int32_t rows) {
    double *out = doubles((int64_t)rows * extent_pixels(u->out) * u->outputs), *next = out;
    for (int32_t row = 0; row < rows; row++, in += extent_size(from))
        for (int32_t pixel = 0; pixel < extent_pixels(u->out); pixel++)
            for (int32_t o = 0; o < u->outputs; o++, next++) {
                *next = parameters[u->biases + o];
                for (int32_t tap = 0; tap < extent_pixels(u->patch); tap++) {
                    const int32_t y = pixel / u->out.width + tap / u->patch.width - u->window.top;
                    const int32_t x = pixel % u->out.width + tap % u->patch.width - u->window.left;
                    if (y < 0 || y >= from.height || x < 0 || x >= from.width) continue;
                    const double *weights = parameters + unit_weight(u, o, tap, 0);
                    for (int32_t c = 0; c < from.channels; c++)
                        *next += weights[c] * in[(y * from.width + x) * from.channels + c];
                }
            }
    return out;
}

static void normalize(const PlainNetwork *n, const Unit *u, const double *parameters, double *map) {
    const int64_t count = (int64_t)n->rows * extent_pixels(u->out);
    for (int32_t o = 0; o < u->outputs; o++) {
        double mean = 0, variance = 0;
        for (int64_t i = 0; i < count; i++) mean += map[i * u->outputs + o] / (double)count;
        for (int64_t i = 0; i < count; i++)
            variance += pow(map[i * u->outputs + o] - mean, 2) / (double)count;
        if (n->statistics)
            n->statistics[u->means + o] = mean, n->statistics[u->variances + o] =
                                                    variance * (double)count / (double)(count - 1);
        if (!n->trains) mean = parameters[u->means + o], variance = parameters[u->variances + o];
        for (double *x = map + o; x < map + count * u->outputs; x += u->outputs)
            *x = (*x - mean) / sqrt(variance + 1e-5) * parameters[u->scales + o] +
                 parameters[u->shifts + o];
    }
}

double *plain_network_run(PlainNetwork *n, const double *parameters) {
    Extent extent = {n->net->units->in.height, n->net->units->in.width, 1};
    double *map = doubles(n->rows * extent_size(extent)), *earlier = NULL;
    for (int64_t i = 0; i < n->rows * extent_size(extent); i++) map[i] = n->boards[i];
    for (int32_t index = 0; index < n->net->depth; index++) {
        const Unit *u = &n->net->units[index];
        double *out = multiply(u, parameters, map, extent, n->rows);
        extent = (Extent){u->out.height, u->out.width, u->outputs};
        const bool hidden = u < boardnet_last(n->net);
        if (hidden) normalize(n, u, parameters, out);
        for (int64_t i = 0; hidden && i < n->rows * extent_size(extent); i++) {
            out[i] = fmax(out[i] + (u->residual && earlier ? earlier[i] : 0), 0);
            if (!n->survivors[index] || out[i] == 0) continue;
            const bool survives =
                n->survivors[index][i / u->outputs * u->out.channels + i % u->outputs] > 0;
            out[i] *= survives / (1 - n->dropout);
            n->active++, n->dropped += !survives;
        }
        free(earlier);
        earlier = map, map = out;
    }
    free(earlier);
    return map;
}
