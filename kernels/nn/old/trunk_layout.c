#include "kernels/nn/old/trunk_layout.h"

#include <stdio.h>

#include "kernels/nn/mlp.h"

enum { MAX_DENSE_WEIGHTS = 1 << 30 };
// Four lines of an image fit the shared memory of any GPU.
enum { MAX_LINE_BYTES = 14 << 10 };

static Window square(int32_t side, int32_t stride, int32_t padding) {
    return (Window){side, side, stride, padding, padding};
}

// With the same padding at the far edges as at the near ones.
static Extent slide(Extent in, Window window, int32_t channels) {
    return (Extent){(in.height + 2 * window.top - window.height) / window.stride + 1,
                    (in.width + 2 * window.left - window.width) / window.stride + 1, channels};
}

static Extent last_extent(const Trunk *trunk) {
    return trunk->depth > 0 ? trunk->layers[trunk->depth - 1].out
                            : (Extent){trunk->height, trunk->width, trunk->channels};
}

static TrunkLayer *append(Trunk *trunk, const char *name, Window window, int32_t outputs,
                          bool relu) {
    Extent in = last_extent(trunk), out = slide(in, window, outputs);
    TrunkLayer *layer = &trunk->layers[trunk->depth++];
    *layer = (TrunkLayer){.layer = {window.height * window.width * in.channels, outputs, 0, 0},
                          .in = in,
                          .convolved = out,
                          .out = out,
                          .window = window,
                          .relu = relu};
    snprintf(layer->name, sizeof layer->name, "%s", name);
    return layer;
}

// Mnih et al. 2015, "Human-level control through deep reinforcement learning".
static void append_nature(Trunk *trunk) {
    append(trunk, "cnn.0", square(8, 4, 0), 32, false);
    append(trunk, "cnn.2", square(4, 2, 0), 64, true);
    append(trunk, "cnn.4", square(3, 1, 0), 64, true);
}

// This and the next are from Espeholt et al. 2018, "IMPALA".
static void append_shallow(Trunk *trunk) {
    append(trunk, "cnn.0", square(8, 4, 0), 16, false);
    append(trunk, "cnn.2", square(4, 2, 0), 32, true);
}

// TRUNK_DEEP pools as TensorFlow's SAME does, which pads an even side only at its far edge.
static void append_impala(Trunk *trunk) {
    static const int32_t widths[] = {16, 32, 32};
    char name[32];
    for (int stage = 0; stage < COUNT_OF(widths); stage++) {
        snprintf(name, sizeof name, "stages.%d.conv", stage);
        TrunkLayer *first = append(trunk, name, square(3, 1, 1), widths[stage], false);
        first->pool = square(POOL_SIDE, POOL_STRIDE, 1);
        first->out = slide(first->convolved, first->pool, widths[stage]);
        if (trunk->kind == TRUNK_DEEP) {
            first->pool.top = first->convolved.height % 2;
            first->pool.left = first->convolved.width % 2;
        }
        for (int i = 0; i < 4; i++) {
            snprintf(name, sizeof name, "stages.%c.blocks.%c.conv%c", '0' + stage, '0' + i / 2,
                     '0' + i % 2);
            append(trunk, name, square(3, 1, 1), widths[stage], true)->residual = i % 2;
        }
    }
}

static const struct {
    const char *name;
    int32_t least_side;
    void (*append)(Trunk *);
} kinds[] = {[TRUNK_NATURE] = {"NatureCNN", 36, append_nature},
             [TRUNK_IMPALA] = {"ImpalaCNN", 1, append_impala},
             [TRUNK_SHALLOW] = {"the shallow network", 20, append_shallow},
             [TRUNK_DEEP] = {"the deep network", 8, append_impala}};

bool trunk_lay_out(Trunk *trunk, TrunkKind kind, int32_t height, int32_t width, int32_t channels,
                   int32_t features, int64_t *size, Error *error) {
    *trunk = (Trunk){kind, height, width, channels, features, .depth = 0};
    if (kind == TRUNK_NONE) return true;
    const char *name = kinds[kind].name;
    int32_t least = kinds[kind].least_side;
    if (MIN(height, width) < least || MAX(height, width) > TRUNK_MAX_SIDE)
        return FAIL_INPUT(
            error, "a picture of %d x %d is too %s for %s; its sides must be %d to %d", height,
            width, MIN(height, width) < least ? "small" : "large", name, least, TRUNK_MAX_SIDE);
    if (channels < 1 || channels > TRUNK_MAX_CHANNELS)
        return FAIL_INPUT(error,
                          "a picture has %d channels, stacked frames included; %s takes 1 to %d",
                          channels, name, TRUNK_MAX_CHANNELS);
    if (width * channels > MAX_LINE_BYTES)
        return FAIL_INPUT(error,
                          "a picture %d wide is too large with %d channels; it can be %d wide",
                          width, channels, MAX_LINE_BYTES / channels);

    kinds[kind].append(trunk);
    Extent last = last_extent(trunk);
    int64_t most = MIN(MAX_DENSE_WEIGHTS / extent_size(last), 1 << 16);
    if (features < 1 || features > most)
        return FAIL_INPUT(error, "%s on pictures of %d x %d can have 1 to %d features, not %d",
                          name, height, width, (int)most, features);
    append(trunk, "linear.0", (Window){last.height, last.width, 1, 0, 0}, features, true);

    for (int32_t i = 0; i < trunk->depth; i++) {
        Layer *layer = &trunk->layers[i].layer;
        layer->weights = parameters_reserve(size, (int64_t)layer->inputs * layer->outputs);
        layer->biases = parameters_reserve(size, layer->outputs);
    }
    return true;
}

int32_t trunk_torch_shape(const Trunk *trunk, int32_t layer, int64_t shape[4]) {
    const TrunkLayer *l = &trunk->layers[layer];
    bool dense = layer == trunk->depth - 1;
    shape[0] = l->layer.outputs;
    shape[1] = dense ? l->layer.inputs : l->in.channels;
    shape[2] = dense ? 1 : l->window.height;
    shape[3] = dense ? 1 : l->window.width;
    return dense ? 2 : 4;
}

int64_t trunk_torch_index(const Trunk *trunk, int32_t layer, int64_t i) {
    const TrunkLayer *l = &trunk->layers[layer];
    int64_t input = i % l->layer.inputs, taps = l->window.height * l->window.width;
    return i - input + input % taps * l->in.channels + input / taps;
}
