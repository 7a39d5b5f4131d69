#include "kernels/nn/conv/stack.h"

typedef struct {
    const Net *net;
    Value last; // that has been taken
} Cursor;

// Takes the next operation if it is of this kind and continues the chain.
static const Op *take(Cursor *c, OpKind kind) {
    const Op *op = c->net->ops + c->last + 1;
    if (c->last + 1 == c->net->op_count || op->kind != kind || op->in != c->last) return NULL;
    c->last++;
    return op;
}

// `skips` holds what the block before, and then this one, offers to a residual block.
static bool take_block(Cursor *c, const Op *op, ConvBlock *b, Value skips[2]) {
    const Extent in = net_extent(c->net, op->in);
    *b = (ConvBlock){op->name,
                     op->layer,
                     in,
                     net_extent(c->net, c->last),
                     .planes = c->net->ops[op->in].out.channels,
                     .window = op->window,
                     .dense = op->kind == OP_DENSE};
    if (b->dense) b->in = (Extent){1, 1, op->layer.inputs}, b->window = (Window){1, 1, 1, 0, 0};
    const Op *norm = take(c, OP_BATCH_NORM), *add = take(c, OP_ADD), *pool = take(c, OP_MAX_POOL);
    const Value ahead_of_relu = c->last;
    b->relu = take(c, OP_RELU);
    const Op *dropout = take(c, OP_DROPOUT);
    b->out = net_extent(c->net, c->last);
    b->normalized = norm, b->residual = add;
    if (norm)
        b->gains = norm->layer.weights, b->shifts = norm->layer.biases,
        b->statistics = norm->statistics;
    if (pool) b->pool = pool->window;
    if (dropout) b->dropout = dropout->rate;

    const bool fits = (!add || add->other == skips[0]) && !(pool && (add || b->dense)) &&
                      (norm ? b->relu && !pool && b->window.stride == 1 : !dropout);
    skips[0] = skips[1], skips[1] = norm ? c->last : ahead_of_relu;
    return fits;
}

Value conv_stack_match(NetPass *pass, Value first, Memory *memory) {
    const Net *net = pass->net;
    ConvStack stack = {pass, memory_add_host(memory, sizeof(ConvBlock) * net->op_count, false),
                       .normalized = net->input == INPUT_PLANES};
    Cursor c = {net, first};
    Value skips[2] = {NO_VALUE, NO_VALUE};
    bool fits = stack.blocks && net->ops[first].in == 0 && net->input != INPUT_VECTOR;
    for (const Op *op = &net->ops[first]; fits;) {
        ConvBlock *b = &stack.blocks[stack.depth++];
        fits = take_block(&c, op, b, skips);
        if (stack.depth > 1) b->relu_input = b[-1].relu, b[-1].starts_skip = b->residual;
        if (b->residual) fits = fits && b[-1].relu_input && !b[-1].residual && !b->dense;
        if (b->dense && !b->normalized) {
            fits = fits && b->relu != stack.normalized;
            break;
        }
        if (!(op = take(&c, OP_CONV))) op = take(&c, OP_DENSE);
        fits = fits && op && b->normalized == stack.normalized && b->out.channels % 16 == 0 &&
               (stack.normalized || stack.depth < MAX_PLAIN_BLOCKS);
    }
    if (!fits && !memory->failure) memory->failure = "the network's convolutions form no stack";

    Step *step = &pass->steps[c.last];
    step->type = pass->device->is_gpu || stack.normalized ? &layerwise_op : &depth_first_op;
    step->state = memory_add_host(memory, step->type->state_size, true);
    if (step->state) *(ConvStack *)step->state = stack;
    return c.last;
}
