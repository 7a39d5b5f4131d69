// A layer of LSTM over sequences, forward and backward through time. Rows are [steps][sequences].
// The inputs' product and every weight's gradient take one matrix product for all steps.
#ifndef KERNELS_NN_OPS_LSTM_H
#define KERNELS_NN_OPS_LSTM_H

#include "kernels/nn/mlp.h"
#include "kernels/nn/ops/lstm_cell.h"

typedef struct {
    int32_t size, feedbacks;
    bool two_biases; // as PyTorch has
    bool normalized;
    float forget_bias;
} LstmKind;

typedef struct {
    LstmKind kind;
    Layer input, recurrent; // the second has biases only with two_biases
    int64_t feedback_weights, gains;
} Lstm;

void lstm_lay_out(Lstm *lstm, LstmKind kind, int32_t inputs, int64_t *size);

typedef struct {
    const Lstm *lstm;
    int32_t steps, sequences;
    // The owner sets these.
    const float *inputs;
    float *input_grads; // may be NULL
    float *states;      // [sequences][state_stride]: the hidden vector, then the cell
    int32_t state_stride;
    const uint8_t *starts; // [rows]: those that begin an episode. The first step's are not read.
    const float *feedback; // [rows][feedback_stride]
    int32_t feedback_stride;

    float *outputs;
    float *output_grads;   // which the caller fills
    float *hidden, *cells; // [steps + 1][sequences]: what each step starts from
    float *gates, *recurrent, *cell_tanh, *hidden_grads, *cell_grads;
    float *input_norms, *recurrent_norms, *cell_norms, *scales, *gain_grads;
} LstmPass;

void lstm_plan(LstmPass *pass, const Lstm *lstm, int32_t steps, int32_t sequences, bool backward,
               Memory *memory);
// With `advances`, the states become those after the last step.
void lstm_forward(const LstmPass *pass, const MlpData *data, bool advances, Queue *queue);
// No gradient passes to the states. The feedback's stride must be its width.
void lstm_backward(const LstmPass *pass, const MlpData *data, Queue *queue);

#endif
