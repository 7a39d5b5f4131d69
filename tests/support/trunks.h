// A trunk with random parameters, images and gradients, for tests to run and to check.
#ifndef TESTS_SUPPORT_TRUNKS_H
#define TESTS_SUPPORT_TRUNKS_H

#include "kernels/nn/old/trunk.h"
#include "tests/reference/trunk.h"
#include "tests/support/harness.h"

typedef struct {
    TrunkKind kind;
    int32_t height, width, channels, depth, features, rows;
    bool bf16;
    bool plain;         // without cuBLAS
    bool same;          // pools are padded as by TensorFlow's SAME
    bool scenery;       // a few blocks on a plain ground, in place of noise
    float bias;         // added to every bias: below zero it closes most ReLUs
    TrunkLimits limits; // or zeros for the usual ones
} TrunkCase;

// All on the host.
typedef struct {
    TrunkCase shape;
    Trunk trunk;
    int64_t size;
    float *parameters, *grads;
    uint8_t *images; // [rows][channels][height][width]
} TrunkProblem;

typedef struct {
    float *features, *gradient;
    // From a backward pass in bf16: each layer's inputs, and the winners of its pool.
    const uint16_t *inputs[TRUNK_MAX_LAYERS];
    const uint8_t *argmax[TRUNK_MAX_LAYERS];
    char method[sizeof(((TrunkPass *)0)->method)];
} TrunkResult;

TrunkProblem *trunk_problem(Test *t, TrunkCase shape);
// With the problem's parameters, and a gradient of zeros.
ReferenceTrunk trunk_problem_reference(Test *t, const TrunkProblem *problem);

// Runs it in a graph on t->queue, after a run on other parameters. Without `backward` there is no
// gradient. A failure fails the test, and leaves no features.
TrunkResult trunk_problem_run(Test *t, const TrunkProblem *problem, bool backward);

// Holds the features and each layer's gradient against the reference, and gives the method.
const char *trunk_check(Test *t, TrunkCase shape);

#endif
