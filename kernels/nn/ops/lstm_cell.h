// One step of an LSTM (Hochreiter and Schmidhuber, 1997) after its two matrix products, with the
// gates in PyTorch's order: input, forget, candidate, output.
#ifndef KERNELS_NN_OPS_LSTM_CELL_H
#define KERNELS_NN_OPS_LSTM_CELL_H

#include "hotloop/maths.h"
#include "kernels/device/kernel.h"

// With layer normalisation (Ba et al., 2016), both products and the cell are standardised, and then
// multiplied by gains. These lie together, in units of the size, and the cell's shifts follow them.
enum { GAINS_INPUT = 0, GAINS_RECURRENT = 4, GAINS_CELL = 8, SHIFTS_CELL = 9, GAIN_UNITS = 10 };

// Every array has a row for each sequence, at the step in hand.
typedef struct {
    int32_t columns; // the size
    const float *biases, *more_biases;
    float more_weight; // 1 or 0. Masked loads from NULL would be slow on a CPU.
    float forget_bias;
    // A few more inputs, which take no product: gates += feedback weights.
    const float *feedback, *feedback_weights; // [feedbacks][4 size]
    int32_t feedbacks, feedback_stride;

    float *gates;       // [4 size]: the inputs' product, then the activations, then their gradient
    float *recurrent;   // [4 size]: the state's product
    const float *cells; // as the step found them
    float *cell_tanh;   // tanh of the new ones
    float *outputs;
    // The next step's state, which is zero where that starts an episode.
    const uint8_t *next_starts; // NULL at the last step
    float *next_hidden, *next_cells;
    int32_t next_stride;

    const float *output_grads, *hidden_grads; // the second from the next step's product
    float *cell_grads;                        // from the next step, and then for the one before

    // With layer normalisation. Going back, the first two become the products' gradients.
    const float *gains;
    float *input_norms, *recurrent_norms; // [4 size]
    float *cell_norms;
    float *scales;     // [3]: one over each of their deviations
    float *gain_grads; // [GAIN_UNITS size]
} LstmStep;

// Each takes a team for each sequence.
DECLARE_KERNEL(lstm_step, LstmStep)
DECLARE_KERNEL(lstm_step_back, LstmStep)
DECLARE_KERNEL(lstm_normed_step, LstmStep)
DECLARE_KERNEL(lstm_normed_step_back, LstmStep)

enum { LSTM_LANES = 256 };

// Spreads states of [sequences][stride], each a hidden and a cell vector, over two dense arrays.
typedef struct {
    int32_t columns, stride;
    const float *states;
    float *hidden, *cells;
} LstmBegin;

DECLARE_KERNEL(lstm_begin, LstmBegin) // a cell for each unit of each sequence

#endif
