#include "train/alphazero/network.h"

#include <stdio.h>

#include "kernels/nn/state_dict.h"
#include "train/run/format.h"

enum { HEAD_CHANNELS = 16, LEAST_HIDDEN = 128 };

typedef struct {
    Net *net;
    float dropout;
    uint32_t layers; // so far, which numbers their random streams
} Builder;

static Init next_init(Builder *b) { return (Init){INIT_UNIFORM, .stream = b->layers++}; }

// A convolution and its batch normalisation.
static Value conv(Builder *b, Value x, int32_t outputs, int32_t side, int32_t padding,
                  const char *name, const char *norm_name) {
    x = net_conv(b->net, x, outputs, (Window){side, side, 1, padding, padding}, name, next_init(b));
    return net_batch_norm(b->net, x, norm_name);
}

static Value relu(const Builder *b, Value x) { return net_apply(b->net, OP_RELU, x, NULL); }

static Value dense(Builder *b, Value x, int32_t outputs, const char *name, const char *norm_name) {
    x = net_batch_norm(b->net, net_dense(b->net, x, outputs, name, next_init(b)), norm_name);
    return net_dropout(b->net, relu(b, x), b->dropout);
}

static Value resnet(Builder *b, int32_t blocks, int32_t channels) {
    Value x = relu(b, conv(b, 0, channels, 3, 1, "conv", "bn"));
    for (int32_t block = 0; block < blocks; block++) {
        Value y = x;
        for (int i = 1; i <= 2; i++) {
            char name[32], norm_name[32];
            snprintf(name, sizeof name, "blocks.%d.conv%d", block, i);
            snprintf(norm_name, sizeof norm_name, "blocks.%d.bn%d", block, i);
            y = conv(b, i == 1 ? y : relu(b, y), channels, 3, 1, name, norm_name);
        }
        x = relu(b, net_add(b->net, y, x));
    }
    x = relu(b, conv(b, x, HEAD_CHANNELS, 1, 0, "head_conv", "head_bn"));
    return dense(b, x, MAX(LEAST_HIDDEN, 2 * channels), "fc1", "fc_bn1");
}

// The last two convolutions have no padding, as far as the board is large enough for that.
static Value othello_net(Builder *b, Extent board, int32_t channels) {
    const int32_t unpadded = MIN(2, (MIN(board.height, board.width) - 1) / 2);
    Value x = 0;
    for (int32_t i = 1; i <= 4; i++) {
        char name[16], norm_name[16];
        snprintf(name, sizeof name, "conv%d", i);
        snprintf(norm_name, sizeof norm_name, "bn%d", i);
        x = relu(b, conv(b, x, channels, 3, i <= 4 - unpadded, name, norm_name));
    }
    return dense(b, dense(b, x, 1024, "fc1", "fc_bn1"), 512, "fc2", "fc_bn2");
}

bool network_build(AlphaZeroOptions *o, Extent board, int32_t moves, Memory *memory, Error *error) {
    if (!net_begin(&o->net, INPUT_PLANES, board, memory, error)) return false;
    Builder b = {&o->net, o->dropout, 0};
    const Value x = o->num_blocks ? resnet(&b, o->num_blocks, o->num_channels)
                                  : othello_net(&b, board, o->num_channels);
    net_dense(&o->net, x, moves + 1, "fc3", next_init(&b));
    net_split_rows(&o->net, moves, "fc4");
    return net_end(&o->net, error) &&
           (o->net.size <= INT32_MAX ||
            FAIL_INPUT(error, "the network has more than 2^31 parameters; lower num_channels"));
}

static const char *const shape_keys[] = {"num_blocks", "num_channels"};
static const char *const search_keys[] = {
    "mcts", "numMCTSSims", "cpuct", "max_num_considered_actions", "value_scale", "maxvisit_init"};

static json_t *describe(const Trainer *owner) {
    json_t *metadata = format_metadata(FORMAT_POLICY, owner->config);
    format_put_tree(metadata, "network",
                    format_pick_keys(owner->config, shape_keys, COUNT_OF(shape_keys)), JSON_FORMAT);
    format_put_tree(metadata, "search",
                    format_pick_keys(owner->config, search_keys, COUNT_OF(search_keys)),
                    JSON_FORMAT);
    format_put_spaces(metadata, &owner->env_config);
    return metadata;
}

bool network_save(Weights w, const char *path, Error *error) {
    StateDict dict;
    json_t *metadata = describe(w.owner);
    bool ok = state_dict_open(&dict, w.net, error) &&
              state_dict_download(&dict, w.parameters, w.queue, error) &&
              state_dict_write(&dict, metadata, path, "try a lower lr", error);
    json_decref(metadata);
    state_dict_close(&dict);
    return ok;
}

bool network_load(Weights w, const char *path, Error *error) {
    static const char hint[] = "set num_blocks and num_channels as they were";
    Safetensors *file = format_open(FORMAT_POLICY, path, w.owner->config, error);
    if (!file) return false;
    StateDict dict;
    json_t *ours = describe(w.owner);
    bool ok = state_dict_open(&dict, w.net, error) &&
              format_check_spaces(file, &w.owner->env_config, path, error) &&
              format_check_entry(file, ours, "network", hint, path, error) &&
              state_dict_read(&dict, file, path, hint, error) &&
              state_dict_upload(&dict, w.parameters, w.queue, error);
    json_decref(ours);
    state_dict_close(&dict);
    safetensors_close(file);
    return ok;
}

bool network_config_from_policy(json_t *config, const char *path, Error *error) {
    return format_config_from_network(config, path, shape_keys, COUNT_OF(shape_keys), error);
}
