// Any Net once more: in double precision, in plain loops and in PyTorch's layout. Gradients come
// from its finite differences.
#include "kernels/nn/pass.h"
#include "tests/support/harness.h"
#ifndef TESTS_REFERENCE_NET_H
#define TESTS_REFERENCE_NET_H

typedef struct {
    const Net *net;
    int32_t steps, sequences, rows;
    double *parameters; // the flat buffer
    // For each operation, [rows][channels][height][width]. The caller fills the input's.
    double *values[NET_MAX_OPS];

    // For an LSTM, as in a NetPass that trains.
    const float *states, *feedback;
    const uint8_t *starts;
    // If set, batch normalisation uses the rows' statistics. They go here, at the offsets of the
    // running ones.
    double *statistics;

    // For each element of a ReLU, dropout or pool: the element of its input that it takes, or -1.
    int32_t *choices[NET_MAX_OPS];
    // Choices and the results of OP_STOP_GRADIENT stay as they are, so the outputs are smooth.
    bool held;
} ReferenceNet;

ReferenceNet *reference_net(Test *t, const Net *net, int32_t steps, int32_t sequences,
                            const float *parameters);
void reference_net_run(const ReferenceNet *r);
// Takes and holds the choices of a training pass's convolutions. In bf16 a few close calls go the
// other way, and each moves the gradient of so few rows far. Dropout is known only from this.
void reference_net_follow(Test *t, ReferenceNet *r, const NetPass *pass);

typedef struct {
    double (*of)(const ReferenceNet *r, void *context); // from its outputs
    void *context;
} ReferenceLoss;

// Holds each tensor's gradient against finite differences of the loss, within `tolerance` times its
// norm. It follows a run, whose choices it holds.
void reference_net_check(Test *t, ReferenceNet *r, ReferenceLoss loss, const float *gradient,
                         double tolerance);

#endif
