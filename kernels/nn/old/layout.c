#include "kernels/nn/old/layout.h"

#include <stdio.h>

#include "kernels/optim/adam.h"

enum { HEAD_CHANNELS = 16, LEAST_HIDDEN = 128 };

typedef struct {
    BoardNet *net;
    Extent map; // that the next unit takes, without padding
} Chain;

static int32_t padded(int32_t channels) { return ROUND_UP(channels, CHANNEL_STEP); }

// A side of 0 makes it dense.
static Unit *add_unit(Chain *chain, int32_t side, int32_t margin, int32_t outputs, const char *name,
                      const char *norm_name) {
    Unit *unit = &chain->net->units[chain->net->depth++];
    const Extent map = chain->map, in = {map.height, map.width, padded(map.channels)};
    const int32_t growth = 2 * margin + 1 - side;
    chain->map =
        side ? (Extent){map.height + growth, map.width + growth, outputs} : (Extent){1, 1, outputs};
    *unit = (Unit){.in = side ? in : (Extent){1, 1, (int32_t)extent_size(in)},
                   .out = {chain->map.height, chain->map.width, padded(outputs)},
                   .window = {MAX(side, 1), MAX(side, 1), 1, margin, margin},
                   .patch = side ? (Extent){side, side, map.channels} : map,
                   .outputs = outputs,
                   .dense = !side};
    snprintf(unit->name, sizeof unit->name, "%s", name);
    snprintf(unit->norm_name, sizeof unit->norm_name, "%s", norm_name);
    return unit;
}

static void add_residual_units(Chain *chain, int32_t blocks, int32_t channels) {
    add_unit(chain, 3, 1, channels, "conv", "bn");
    for (int32_t i = 0; i < 2 * blocks; i++) {
        char name[32], norm_name[32];
        snprintf(name, sizeof name, "blocks.%d.conv%d", i / 2, i % 2 + 1);
        snprintf(norm_name, sizeof norm_name, "blocks.%d.bn%d", i / 2, i % 2 + 1);
        add_unit(chain, 3, 1, channels, name, norm_name)->residual = i % 2;
    }
    add_unit(chain, 1, 0, HEAD_CHANNELS, "head_conv", "head_bn");
    add_unit(chain, 0, 0, MAX(LEAST_HIDDEN, 2 * channels), "fc1", "fc_bn1");
}

// The last two convolutions have no padding, as far as the board is large enough for that.
static void add_upstream_units(Chain *chain, int32_t channels) {
    const int32_t unpadded = MIN(2, (MIN(chain->map.height, chain->map.width) - 1) / 2);
    for (int32_t i = 1; i <= 4; i++) {
        char name[16], norm_name[16];
        snprintf(name, sizeof name, "conv%d", i);
        snprintf(norm_name, sizeof norm_name, "bn%d", i);
        add_unit(chain, 3, i <= 4 - unpadded, channels, name, norm_name);
    }
    add_unit(chain, 0, 0, 1024, "fc1", "fc_bn1");
    add_unit(chain, 0, 0, 512, "fc2", "fc_bn2");
}

static int64_t take(int64_t *size, int64_t count) { return (*size += count) - count; }

void boardnet_lay_out(BoardNet *net, Extent board, int32_t moves, int32_t blocks,
                      int32_t channels) {
    *net = (BoardNet){.moves = moves};
    Chain chain = {net, board};
    if (blocks) add_residual_units(&chain, blocks, channels);
    else add_upstream_units(&chain, channels);
    add_unit(&chain, 0, 0, moves + 1, "", "");

    for (Unit *unit = net->units; unit <= boardnet_last(net); unit++) {
        unit->weights = take(&net->size, (int64_t)unit->out.channels * unit_fan_in(unit));
        unit->biases = take(&net->size, unit->out.channels);
        if (unit == boardnet_last(net)) break;
        unit->scales = take(&net->size, unit->out.channels);
        unit->shifts = take(&net->size, unit->out.channels);
    }
    net->trained = net->size = ROUND_UP(net->size, GRADIENT_CHUNK);
    for (Unit *unit = net->units; unit < boardnet_last(net); unit++) {
        unit->means = take(&net->size, unit->out.channels);
        unit->variances = take(&net->size, unit->out.channels);
    }
    net->size = ROUND_UP(net->size, GRADIENT_CHUNK);
}

int64_t boardnet_parameters(const BoardNet *net) {
    int64_t count = 0;
    for (const Unit *unit = net->units; unit <= boardnet_last(net); unit++)
        count += unit->outputs * (extent_size(unit->patch) + (unit < boardnet_last(net) ? 3 : 1));
    return count;
}
