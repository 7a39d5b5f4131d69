// A brain as kernels see it: up to two convolutions, then a list of layers.
//
// A member's episode needs three arrays of floats, and the structs here hold offsets into them:
// `weights`, the genes in the order that is quickest to read; `state`, which lasts from step to
// step; and `work`. The order of every sum follows from the shapes alone, so that a brain gives the
// same bits on every device.
#ifndef KERNELS_EVOLVE_BRAIN_BRAIN_H
#define KERNELS_EVOLVE_BRAIN_BRAIN_H

#include "kernels/device/kernel.h"

enum { NO_TABLE = -1, BRAIN_MAX_LAYERS = 24, CONVOLUTIONS = 2 };

// A sparse matrix holds each row's present entries, and then zeros up to the longest row's count.
typedef struct {
    int32_t entries;      // of a row
    int32_t parts, depth; // a row is summed in parts, of `depth` entries each
    int32_t weights;      // [entries][pitch], then the biases [pitch]
    int32_t columns;      // a table [entries][pitch], if the matrix is sparse
    int32_t pruned; // weights smaller in magnitude than the one of this rank, from 0, become zero
} Matrix;

typedef enum { LAYER_DENSE, LAYER_LSTM, LAYER_CTRNN } LayerKind;
typedef enum { NEURON_RELU, NEURON_TANH } NeuronKind;

// A layer's state is a few vectors, `span` floats apart. The first vector is its output.
typedef struct {
    int32_t kind, activation;
    int32_t size, span;
    int32_t pitch; // the rows of its matrices, padded
    int32_t state;
    Matrix input, recurrent; // in a dense layer, `recurrent` has no parts
} BrainLayer;

enum { LSTM_HIDDEN, LSTM_CELL, LSTM_VECTORS };
enum { CTRNN_Y, CTRNN_FIRING, CTRNN_LOW, CTRNN_HIGH, CTRNN_VECTORS };

typedef enum { BOUNDS_FIXED, BOUNDS_GLOBAL, BOUNDS_PER_NEURON, BOUNDS_LEGACY } BoundsKind;

// The extra parameters of a brain's one CTRNN layer.
typedef struct {
    float delta_t, noise, low, high;
    bool in_place;
    int32_t bounds;                  // a BoundsKind
    int32_t y0, bound_genes;         // in the weights: [size], and [2][size]
    int32_t diagonal, diagonal_size; // a table of the weights that are made negative
} Ctrnn;

// An image in `work`. Before a convolution of stride s, each channel is split into s x s planes
// (space-to-depth), so that neighbouring outputs read neighbouring floats.
typedef struct {
    int32_t start, channel; // the first float, and the floats from one channel to the next
    int32_t places;         // a table of where each pixel lies in its channel, unless s is 1
} Planes;

// A lane computes CONV_GROUP channels at once. A tap's record holds their weights and an offset.
enum { CONV_GROUP = 5, TAP_WORDS = 8 };
// Buffers are padded to this, a multiple of the outputs that a warp or a core computes at once.
enum { CONV_PADDING = 320 };

// A convolution and its max-pool. Output (y, x) is number y * pitch + x, and reads the planes at
// that number plus each tap's offset. It is made a band of rows at a time.
typedef struct {
    int32_t features, taps, pitch;
    int32_t weights; // [groups][taps][TAP_WORDS]
    int32_t offsets; // a table [taps]
    int32_t pool, pool_stride, pooled_width, pooled_height;
    int32_t band_rows;   // of the pooled image
    int32_t band_floats; // for each channel of a group
    int32_t windows;     // a table [band_rows][pooled_width] of where each pool starts in the band
} BrainConvolution;

typedef struct {
    int32_t genes, weight_floats, state_floats, work_floats;
    const int32_t *places; // [genes]: each one's place in the weights
    const int32_t *tables;
    const float *scaling; // [2][inputs]: factors, then shifts

    int32_t pixels, channels; // of the observation; 0 without convolutions
    Planes planes[CONVOLUTIONS + 1];
    BrainConvolution convolutions[CONVOLUTIONS];
    int32_t band; // in `work`

    int32_t inputs;  // of the first layer
    bool scales;     // `scaling` is applied to the inputs
    int32_t x, sums; // in `work`: the scaled inputs, and a layer's sums as [parts][pitch]
    int32_t layer_count;
    BrainLayer layers[BRAIN_MAX_LAYERS];
    Ctrnn ctrnn;
} Brain;

// One member's arrays. `temp` is scratch memory for team_sum.
typedef struct {
    float *weights, *state, *work;
    void *temp;
} BrainBuffers;

#endif
