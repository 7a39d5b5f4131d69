// The table of operations. A row names the OpType that a file in this folder defines.
#ifndef KERNELS_NN_OPS_TABLE_H
#define KERNELS_NN_OPS_TABLE_H

#define LAYER_OPS(ROW)                                                                             \
    ROW(OP_DENSE, dense_op, "Linear")                                                              \
    ROW(OP_LAYER_NORM, layer_norm_op, "LayerNorm")                                                 \
    ROW(OP_LSTM, lstm_op, "LSTM")                                                                  \
    ROW(OP_VARIANCE, variance_op, "Variance")

// The last column is PyTorch's name, by which users choose an activation.
#define ACTIVATION_OPS(ROW)                                                                        \
    ROW(OP_TANH, activation_op, "Tanh")                                                            \
    ROW(OP_RELU, activation_op, "ReLU")                                                            \
    ROW(OP_LEAKY_RELU, activation_op, "LeakyReLU")                                                 \
    ROW(OP_ELU, activation_op, "ELU")                                                              \
    ROW(OP_SILU, silu_op, "SiLU")

#define OP_KIND_OF_ROW(kind, type, name) kind,
#define OP_CHOICE_OF_ROW(kind, type, name) "|" name
#define ACTIVATION_CHOICES (&ACTIVATION_OPS(OP_CHOICE_OF_ROW)[1])

typedef enum {
    ACTIVATION_OPS(OP_KIND_OF_ROW) // first, so that an activation's kind is its index as a choice
    LAYER_OPS(OP_KIND_OF_ROW)
    // These two compute nothing.
    OP_INPUT,
    OP_STOP_GRADIENT,
    // These run only as parts of a stack of convolutions: see conv/stack.h.
    OP_CONV,
    OP_BATCH_NORM,
    OP_ADD,
    OP_MAX_POOL,
    OP_DROPOUT,
    OP_KINDS
} OpKind;

#define OP_COUNT_ROW(kind, type, name) +1 // NOLINT(bugprone-macro-parentheses)
enum { ACTIVATION_KINDS = 0 ACTIVATION_OPS(OP_COUNT_ROW) };

#endif
