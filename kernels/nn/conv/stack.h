// A stack is the run of operations from a convolution of the network's input to the first dense
// layer without batch normalisation. It is one step of a pass, so that its blocks can be fused.
//
// Its input is either frames, and then no block is normalised and the last has a ReLU, or planes,
// and then all blocks but the last are normalised and have one.
#ifndef KERNELS_NN_CONV_STACK_H
#define KERNELS_NN_CONV_STACK_H

#include "kernels/nn/pass.h"

// The state of its step starts with this.
typedef struct {
    NetPass *pass;
    ConvBlock *blocks;
    int32_t depth;
    bool normalized;
} ConvStack;

// Makes the stack that starts at this operation a step of the pass, and gives its last operation.
Value conv_stack_match(NetPass *pass, Value first, Memory *memory);

// The two ways to run one.
extern const OpType depth_first_op; // frames on a CPU: a few rows at a time through all blocks
extern const OpType layerwise_op;   // everything else: all rows through one block at a time

#endif
