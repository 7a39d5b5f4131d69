// An optimiser with its own state and its gradient's buffer. A step is optimizer_reduce, then a
// kernel of the algorithm's that fills the AdamStep or RmsPropStep, and then optimizer_apply.
#ifndef TRAIN_POLICY_OPTIMIZER_H
#define TRAIN_POLICY_OPTIMIZER_H

#include "kernels/device/memory.h"
#include "kernels/optim/rmsprop.h"
#include "multi_gpu/collectives.h"

typedef struct {
    enum { OPTIMIZER_ADAM, OPTIMIZER_RMSPROP } kind;
    float epsilon, decay, momentum; // decay and momentum are RMSProp's
    bool counts_steps;              // Adam's, unless the algorithm counts them itself
} OptimizerOptions;

typedef struct {
    OptimizerOptions options;
    Adam adam;
    RmsProp rmsprop;
    int64_t stride;  // of the gradient: the network's floats, and a chunk for the loss's terms
    float *gradient; // [stride]
    double *squares; // for each chunk of it, the sum of its squares
    char names[3][48];
} Optimizer;

// Updates the first `trained` of `size` floats. Its checkpoint tensors' names start with `prefix`.
void optimizer_plan(Optimizer *optimizer, OptimizerOptions options, int64_t trained, int64_t size,
                    const char *prefix, Memory *memory);
void optimizer_open(Optimizer *optimizer, float *parameters, Queue *queue);

// Sums the gradient over the ranks, and fills `squares`.
void optimizer_reduce(const Optimizer *optimizer, Ranks *ranks, Queue *queue);
void optimizer_apply(const Optimizer *optimizer, Queue *queue);

#endif
