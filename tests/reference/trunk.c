#include "tests/reference/trunk.h"

#include <stdlib.h>

#include "base/common.h"

typedef enum { INPUT, CONVOLUTION, RELU, POOL, SUM } Operation;

// A tensor of [channels][height][width], and how it came about.
typedef struct Node {
    Operation operation;
    struct Node *from, *other;
    int channels, height, width;
    int layer, tall, wide, stride, padding;
    double *values, *grads;
    struct Node *previous;
} Node;

typedef struct {
    const ReferenceTrunk *trunk;
    Node *last;
    int layers;
} LaunchList;

static int size_of(const Node *node) { return node->channels * node->height * node->width; }

static void run_filter(const LaunchList *launch_list, const Node *n, int output, int64_t at,
                       bool backward) {
    const Node *in = n->from;
    const ReferenceTrunk *trunk = launch_list->trunk;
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
            in->grads[from] += weight * n->grads[to];
            sum += in->values[from] * n->grads[to];
        }
    if (backward) trunk->gradient.weights[n->layer][at] += sum;
}

static int pool_argmax(const ReferenceTrunk *trunk, const Node *n, int i) {
    const Node *in = n->from;
    int channel = i / n->width / n->height, y = i / n->width % n->height, x = i % n->width;
    int top = 2 * y - (trunk->same ? (2 * n->height + 1 - in->height) / 2 : 1);
    int left = 2 * x - (trunk->same ? (2 * n->width + 1 - in->width) / 2 : 1);
    if (trunk->argmax) {
        int tap = trunk->argmax(trunk->context, n->layer - 1, i);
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

static void run(const LaunchList *launch_list, const Node *n, bool backward) {
    const Node *in = n->from;
    for (int i = 0; n->operation != INPUT && i < size_of(n); i++) {
        int from = n->operation == POOL ? pool_argmax(launch_list->trunk, n, i) : i;
        if (n->operation == CONVOLUTION) {
            int output = i / n->width / n->height;
            if (backward) launch_list->trunk->gradient.biases[n->layer][output] += n->grads[i];
            else n->values[i] = launch_list->trunk->parameters.biases[n->layer][output];
        } else if (n->operation == RELU && !is_open(launch_list->trunk, n, i)) {
            continue;
        } else if (backward) {
            in->grads[from] += n->grads[i];
            if (n->other) n->other->grads[i] += n->grads[i];
        } else {
            n->values[i] = in->values[from] + (n->other ? n->other->values[i] : 0);
        }
    }
    if (n->operation != CONVOLUTION) return;
    int64_t each = (int64_t)in->channels * n->tall * n->wide;
    for (int64_t at = 0; at < n->channels * each; at++)
        run_filter(launch_list, n, (int)(at / each), at, backward);
}

static Node *record(LaunchList *launch_list, Node node) {
    Node *kept = calloc(1, sizeof node + 2 * sizeof(double) * size_of(&node));
    if (!kept) abort();
    *kept = node;
    kept->previous = launch_list->last;
    launch_list->last = kept;
    kept->values = (double *)(kept + 1);
    kept->grads = kept->values + size_of(kept);
    run(launch_list, kept, false);
    return kept;
}

static Node *apply(LaunchList *launch_list, Operation operation, Node *x, Node *other) {
    int halving = operation == POOL ? 2 : 1;
    return record(launch_list,
                  (Node){operation, x, other, x->channels, DIVIDE_UP(x->height, halving),
                         DIVIDE_UP(x->width, halving), .layer = launch_list->layers});
}

static Node *relu(LaunchList *launch_list, Node *x) { return apply(launch_list, RELU, x, NULL); }

static Node *convolve(LaunchList *launch_list, Node *x, int outputs, int tall, int wide, int stride,
                      int padding) {
    return record(launch_list,
                  (Node){CONVOLUTION, x, NULL, outputs,
                         (x->height + 2 * padding - tall) / stride + 1,
                         (x->width + 2 * padding - wide) / stride + 1, launch_list->layers++, tall,
                         wide, stride, .padding = padding});
}

static Node *nature(LaunchList *launch_list, Node *x) {
    x = convolve(launch_list, x, 32, 8, 8, 4, 0);
    x = convolve(launch_list, relu(launch_list, x), 64, 4, 4, 2, 0);
    return convolve(launch_list, relu(launch_list, x), 64, 3, 3, 1, 0);
}

static Node *impala(LaunchList *launch_list, Node *x) {
    for (int stage = 0; stage < 3; stage++) {
        int width = stage == 0 ? 16 : 32;
        x = apply(launch_list, POOL, convolve(launch_list, x, width, 3, 3, 1, 1), NULL);
        for (int block = 0; block < 2; block++) {
            Node *inner = convolve(launch_list, relu(launch_list, x), width, 3, 3, 1, 1);
            x = apply(launch_list, SUM,
                      convolve(launch_list, relu(launch_list, inner), width, 3, 3, 1, 1), x);
        }
    }
    return x;
}

void reference_trunk(const ReferenceTrunk *trunk, const uint8_t *image, double *features,
                     const float *grads) {
    LaunchList launch_list = {.trunk = trunk};
    Node *x = record(&launch_list, (Node){INPUT, .channels = trunk->channels,
                                          .height = trunk->height, .width = trunk->width});
    for (int i = 0; i < size_of(x); i++) x->values[i] = image[i] / 255.0;
    x = relu(&launch_list, trunk->impala ? impala(&launch_list, x) : nature(&launch_list, x));
    x = relu(&launch_list, convolve(&launch_list, x, trunk->features, x->height, x->width, 1, 0));
    for (int i = 0; i < trunk->features; i++) {
        features[i] = x->values[i];
        if (grads) x->grads[i] = grads[i];
    }
    while (launch_list.last) {
        Node *node = launch_list.last;
        if (grads) run(&launch_list, node, true);
        launch_list.last = node->previous;
        free(node);
    }
}
