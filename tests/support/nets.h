// Runs any network of vectors or frames on random parameters, inputs and output gradients, and
// holds it against the reference.
#include "tests/reference/net.h"
#include "train/policy/design.h"
#ifndef TESTS_SUPPORT_NETS_H
#define TESTS_SUPPORT_NETS_H

typedef struct {
    int32_t sequences, steps; // no steps mean one
    int32_t frames;           // that make up an image
    bool bf16, without_cublas;
    bool sparse;       // images are a few blocks on a plain ground, in place of noise
    float bias;        // added to every vector of parameters: below zero it closes most ReLUs
    ConvLimits limits; // or zeros for the usual ones
} NetCase;

typedef struct {
    NetPass pass;
    // On the host. They are NULL if the run failed, which fails the test.
    float *outputs, *gradient; // the first has those of each output in turn
    int64_t output_count;
} NetRun;

// Empty, and the test's until it ends. The caller adds operations, and calls net_end.
Net *test_net(Test *t, InputKind input, Extent extent);
// Complete. NULL, with t->error filled, if it is refused.
Net *test_trunk(Test *t, TrunkKind kind, Extent image, int32_t features);

// In a graph on t->queue, after a run on other parameters.
const NetRun *net_run(Test *t, const Net *net, NetCase c, bool training);
// Checks the outputs and the gradient, and gives NetPass.convolutions.
const char *net_check(Test *t, const Net *net, NetCase c);

#endif
