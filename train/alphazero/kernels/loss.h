// The kernels on either side of the network: encoding its input boards, and AlphaZero's loss.
#ifndef TRAIN_ALPHAZERO_KERNELS_LOSS_H
#define TRAIN_ALPHAZERO_KERNELS_LOSS_H

#include "train/alphazero/kernels/replay.h"

// Over [boards][columns], where the columns are cells.
typedef struct {
    Rules rules;
    const float *observations;
    const Example *examples; // whose symmetries apply, or NULL
    const int32_t *cells;    // [symmetries][columns]
    void *inputs;            // [boards][columns][channels]; those past the planes stay zero
    int32_t columns, planes, channels;
    bool bf16;
} EncodeBoards;

DECLARE_KERNEL(boards_encode, EncodeBoards)

// The loss terms of each example, which are summed over a minibatch and follow the gradient.
enum {
    ALPHAZERO_POLICY,
    ALPHAZERO_VALUE,
    ALPHAZERO_RESULTS,
    ALPHAZERO_ENTROPY,
    ALPHAZERO_TERMS = 8
};

// -sum(policy log p) + (result - v)^2, where p spans illegal moves too. The second term is left
// out where the result is not known. A warp for each example.
typedef struct {
    Replay replay;
    const Example *examples;
    const int32_t *moves; // [symmetries][moves]
    const float *outputs; // [examples][stride]
    int32_t stride;
    float weight; // 1 / the examples of all ranks
    float *grads; // [examples][stride]
    float *terms; // [examples][ALPHAZERO_TERMS]
} AlphaZeroLoss;

DECLARE_KERNEL(alphazero_loss, AlphaZeroLoss)

#endif
