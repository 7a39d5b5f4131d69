// The network that judges a board: a chain of units, of which the last gives a logit for each move
// and then the value. Every other is a convolution or dense layer, batch normalisation and a ReLU.
//
// Channels are padded to whole vectors. The padding starts as zeros and gets no gradient.
#ifndef KERNELS_NN_OLD_LAYOUT_H
#define KERNELS_NN_OLD_LAYOUT_H

#include "kernels/device/conv.h"

enum { BOARDNET_MAX_BLOCKS = 40, BOARDNET_MAX_UNITS = 2 * BOARDNET_MAX_BLOCKS + 4 };
enum { CHANNEL_STEP = 16 };

typedef struct {
    char name[24], norm_name[24]; // in files
    Extent in, out;               // a dense layer's are one pixel
    Window window;
    Extent patch;    // that one output sees, without padding
    int32_t outputs; // the same
    bool dense;
    bool residual; // the input of the unit before is added ahead of the ReLU
    // Offsets in the parameters. Weights are [out][window height][window width][in].
    int64_t weights, biases, scales, shifts, means, variances;
} Unit;

typedef struct {
    Unit units[BOARDNET_MAX_UNITS];
    int32_t depth, moves;
    int64_t trained; // floats that Adam moves, in whole chunks. The running statistics follow.
    int64_t size;    // with those
} BoardNet;

// With `blocks`, a residual network as in AlphaGo Zero, whose heads share their hidden layers.
// Without, alpha-zero-general's for Othello.
void boardnet_lay_out(BoardNet *net, Extent board, int32_t moves, int32_t blocks, int32_t channels);

// Those that are trained, without padding.
int64_t boardnet_parameters(const BoardNet *net);

static inline const Unit *boardnet_last(const BoardNet *net) { return &net->units[net->depth - 1]; }

static inline int32_t unit_fan_in(const Unit *unit) {
    return unit->window.height * unit->window.width * unit->in.channels;
}

// Where an output's weight for a channel of a pixel of its patch is.
static inline int64_t unit_weight(const Unit *unit, int64_t output, int32_t pixel,
                                  int32_t channel) {
    const int32_t fan_in = unit_fan_in(unit);
    return unit->weights + output * fan_in + pixel * (fan_in / extent_pixels(unit->patch)) +
           channel;
}

#endif
