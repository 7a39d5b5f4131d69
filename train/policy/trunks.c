// The convolutional networks that turn images into features.
#include <stdio.h>

#include "train/policy/design.h"

enum { MAX_CHANNELS = 64, MAX_SIDE = 1024, MAX_DENSE_WEIGHTS = 1 << 30 };
// Four lines of an image fit the shared memory of any GPU.
enum { MAX_LINE_BYTES = 14 << 10 };

typedef struct {
    Net *net;
    TrunkKind kind;
    const char *prefix;
    Init init;
} Builder;

static Value conv(Builder *b, Value x, int32_t outputs, int32_t side, int32_t stride,
                  int32_t padding, const char *name) {
    char whole[128];
    snprintf(whole, sizeof whole, "%s.%s", b->prefix, name);
    x = net_conv(b->net, x, outputs, (Window){side, side, stride, padding, padding}, whole,
                 b->init);
    b->init.stream++;
    return x;
}

static Value relu(const Builder *b, Value x) { return net_apply(b->net, OP_RELU, x, NULL); }

// Mnih et al. 2015, "Human-level control through deep reinforcement learning".
static Value nature_cnn(Builder *b, Value x) {
    x = relu(b, conv(b, x, 32, 8, 4, 0, "cnn.0"));
    x = relu(b, conv(b, x, 64, 4, 2, 0, "cnn.2"));
    return conv(b, x, 64, 3, 1, 0, "cnn.4");
}

// This and the next are from Espeholt et al. 2018, "IMPALA".
static Value shallow_cnn(Builder *b, Value x) {
    x = relu(b, conv(b, x, 16, 8, 4, 0, "cnn.0"));
    return conv(b, x, 32, 4, 2, 0, "cnn.2");
}

// TRUNK_DEEP pools as TensorFlow does.
static Value impala_cnn(Builder *b, Value x) {
    char name[64];
    for (int stage = 0; stage < 3; stage++) {
        const int32_t width = stage == 0 ? 16 : 32;
        snprintf(name, sizeof name, "stages.%d.conv", stage);
        x = net_max_pool(b->net, conv(b, x, width, 3, 1, 1, name), b->kind == TRUNK_DEEP);
        for (int block = 0; block < 2; block++) {
            Value y = x;
            for (int i = 0; i < 2; i++) {
                snprintf(name, sizeof name, "stages.%d.blocks.%d.conv%d", stage, block, i);
                y = conv(b, relu(b, y), width, 3, 1, 1, name);
            }
            x = net_add(b->net, y, x);
        }
    }
    return x;
}

static const struct {
    const char *name;
    int32_t least_side;
    Value (*build)(Builder *, Value);
} kinds[] = {[TRUNK_NATURE] = {"NatureCNN", 36, nature_cnn},
             [TRUNK_IMPALA] = {"ImpalaCNN", 1, impala_cnn},
             [TRUNK_SHALLOW] = {"the shallow network", 20, shallow_cnn},
             [TRUNK_DEEP] = {"the deep network", 8, impala_cnn}};

bool trunk_build(Net *net, TrunkKind kind, int32_t features, const char *prefix, Init init,
                 Value *y, Error *error) {
    const int32_t height = net->ops->out.height, width = net->ops->out.width,
                  channels = net->ops->out.channels;
    const char *name = kinds[kind].name;
    int32_t least = kinds[kind].least_side;
    if (MIN(height, width) < least || MAX(height, width) > MAX_SIDE)
        return FAIL_INPUT(error, "an image of %d x %d is too %s for %s; its sides must be %d to %d",
                          height, width, MIN(height, width) < least ? "small" : "large", name,
                          least, MAX_SIDE);
    if (channels < 1 || channels > MAX_CHANNELS)
        return FAIL_INPUT(error,
                          "an image has %d channels, stacked frames included; %s takes 1 to %d",
                          channels, name, MAX_CHANNELS);
    if (width * channels > MAX_LINE_BYTES)
        return FAIL_INPUT(error,
                          "an image %d wide is too large with %d channels; it can be %d wide",
                          width, channels, MAX_LINE_BYTES / channels);

    Builder b = {net, kind, prefix, init};
    const Value x = relu(&b, kinds[kind].build(&b, 0));
    const int64_t most = MIN(MAX_DENSE_WEIGHTS / extent_size(net->ops[x].out), 1 << 16);
    if (features < 1 || features > most)
        return FAIL_INPUT(error, "%s on images of %d x %d can have 1 to %d features, not %d", name,
                          height, width, (int)most, features);
    char linear[64];
    snprintf(linear, sizeof linear, "%s.linear.0", prefix);
    *y = relu(&b, net_dense(net, x, features, linear, b.init));
    return true;
}
