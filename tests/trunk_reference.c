#include "tests/trunk_reference.h"

#include <stdlib.h>

#include "base/common.h"

typedef enum { INPUT, CONVOLUTION, RELU, POOL, SUM } Operation;

// A tensor of [channels][height][width], and how it came about.
typedef struct Node {
    Operation operation;
    struct Node *from, *other;
    int channels, height, width;
    int layer, tall, wide, stride, padding;
    double *values, *slopes;
    struct Node *previous;
} Node;

typedef struct {
    const ReferenceTrunk *trunk;
    Node *last;
    int layers;
} Tape;

static int size_of(const Node *node) { return node->channels * node->height * node->width; }

static void run_filter(const Tape *tape, const Node *n, int output, int64_t at, bool backward) {
    const Node *in = n->from;
    const ReferenceTrunk *trunk = tape->trunk;
    int channel = (int)(at / n->wide / n->tall % in->channels);
    int down = (int)(at / n->wide % n->tall) - n->padding;
    int across = (int)(at % n->wide) - n->padding;
    double weight = trunk->parameters.weights[n->layer][at], sum = 0;
    for (int y = 0; y < n->height; y++)
        for (int x = 0; x < n->width; x++) {
            int row = y * n->stride + down, column = x * n->stride + across;
            if (row < 0 || row >= in->height || column < 0 || column >= in->width) continue;
            int from = (channel * in->height + row) * in->width + column;
            int to = (output * n->height + y) * n->width + x;
            if (!backward) {
                n->values[to] += weight * in->values[from];
                continue;
            }
            in->slopes[from] += weight * n->slopes[to];
            sum += in->values[from] * n->slopes[to];
        }
    if (backward) trunk->gradient.weights[n->layer][at] += sum;
}

static int pool_winner(const ReferenceTrunk *trunk, const Node *n, int i) {
    const Node *in = n->from;
    int channel = i / n->width / n->height, y = i / n->width % n->height, x = i % n->width;
    int top = 2 * y - (trunk->same ? (2 * n->height + 1 - in->height) / 2 : 1);
    int left = 2 * x - (trunk->same ? (2 * n->width + 1 - in->width) / 2 : 1);
    if (trunk->winner) {
        int tap = trunk->winner(trunk->context, n->layer - 1, i);
        return (channel * in->height + top + tap / 3) * in->width + left + tap % 3;
    }
    int best = -1;
    for (int row = MAX(top, 0); row < MIN(top + 3, in->height); row++)
        for (int column = MAX(left, 0); column < MIN(left + 3, in->width); column++) {
            int at = (channel * in->height + row) * in->width + column;
            if (best < 0 || in->values[at] > in->values[best]) best = at;
        }
    return best;
}

static bool is_open(const ReferenceTrunk *trunk, const Node *n, int i) {
    return trunk->is_open ? trunk->is_open(trunk->context, n->layer, i) : n->from->values[i] > 0;
}

static void run(const Tape *tape, const Node *n, bool backward) {
    const Node *in = n->from;
    for (int i = 0; n->operation != INPUT && i < size_of(n); i++) {
        int from = n->operation == POOL ? pool_winner(tape->trunk, n, i) : i;
        if (n->operation == CONVOLUTION) {
            int output = i / n->width / n->height;
            if (backward) tape->trunk->gradient.biases[n->layer][output] += n->slopes[i];
            else n->values[i] = tape->trunk->parameters.biases[n->layer][output];
        } else if (n->operation == RELU && !is_open(tape->trunk, n, i)) {
            continue;
        } else if (backward) {
            in->slopes[from] += n->slopes[i];
            if (n->other) n->other->slopes[i] += n->slopes[i];
        } else {
            n->values[i] = in->values[from] + (n->other ? n->other->values[i] : 0);
        }
    }
    if (n->operation != CONVOLUTION) return;
    int64_t each = (int64_t)in->channels * n->tall * n->wide;
    for (int64_t at = 0; at < n->channels * each; at++)
        run_filter(tape, n, (int)(at / each), at, backward);
}

static Node *record(Tape *tape, Node node) {
    Node *kept = calloc(1, sizeof node + 2 * sizeof(double) * size_of(&node));
    if (!kept) abort();
    *kept = node;
    kept->previous = tape->last;
    tape->last = kept;
    kept->values = (double *)(kept + 1);
    kept->slopes = kept->values + size_of(kept);
    run(tape, kept, false);
    return kept;
}

static Node *apply(Tape *tape, Operation operation, Node *x, Node *other) {
    int halving = operation == POOL ? 2 : 1;
    return record(tape, (Node){operation, x, other, x->channels, DIVIDE_UP(x->height, halving),
                               DIVIDE_UP(x->width, halving), .layer = tape->layers});
}

static Node *relu(Tape *tape, Node *x) { return apply(tape, RELU, x, NULL); }

static Node *convolve(Tape *tape, Node *x, int outputs, int tall, int wide, int stride,
                      int padding) {
    return record(tape, (Node){CONVOLUTION, x, NULL, outputs,
                               (x->height + 2 * padding - tall) / stride + 1,
                               (x->width + 2 * padding - wide) / stride + 1, tape->layers++, tall,
                               wide, stride, .padding = padding});
}

static Node *nature(Tape *tape, Node *x) {
    x = convolve(tape, x, 32, 8, 8, 4, 0);
    x = convolve(tape, relu(tape, x), 64, 4, 4, 2, 0);
    return convolve(tape, relu(tape, x), 64, 3, 3, 1, 0);
}

static Node *impala(Tape *tape, Node *x) {
    for (int stage = 0; stage < 3; stage++) {
        int width = stage == 0 ? 16 : 32;
        x = apply(tape, POOL, convolve(tape, x, width, 3, 3, 1, 1), NULL);
        for (int block = 0; block < 2; block++) {
            Node *inner = convolve(tape, relu(tape, x), width, 3, 3, 1, 1);
            x = apply(tape, SUM, convolve(tape, relu(tape, inner), width, 3, 3, 1, 1), x);
        }
    }
    return x;
}

void reference_trunk(const ReferenceTrunk *trunk, const uint8_t *picture, double *features,
                     const float *slopes) {
    Tape tape = {.trunk = trunk};
    Node *x = record(&tape, (Node){INPUT, .channels = trunk->channels, .height = trunk->height,
                                   .width = trunk->width});
    for (int i = 0; i < size_of(x); i++) x->values[i] = picture[i] / 255.0;
    x = relu(&tape, trunk->impala ? impala(&tape, x) : nature(&tape, x));
    x = relu(&tape, convolve(&tape, x, trunk->features, x->height, x->width, 1, 0));
    for (int i = 0; i < trunk->features; i++) {
        features[i] = x->values[i];
        if (slopes) x->slopes[i] = slopes[i];
    }
    while (tape.last) {
        Node *node = tape.last;
        if (slopes) run(&tape, node, true);
        tape.last = node->previous;
        free(node);
    }
}
