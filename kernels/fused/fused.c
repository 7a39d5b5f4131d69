#include "kernels/fused/fused.h"

#include "kernels/fused/cpu_tower.h"

typedef struct {
    int32_t hidden, inputs, depth, tile, bytes;
} UpdateShape;

#define LIST_UPDATE(name, H, IN, DEPTH, TILE, IF_MULTIRUN)                                         \
    {H, IN, DEPTH, TILE, UPDATE_BYTES(H, IN, DEPTH, TILE)},
static const UpdateShape updates[] = {UPDATE_SHAPES(LIST_UPDATE)};

static bool holds(int32_t hidden, int32_t inputs, const FusedMlp *mlp) {
    for (int i = 0; i < 2 * FUSED_DEPTH; i++)
        if (mlp->layers[i % 2][i / 2].outputs > hidden) return false;
    return mlp->layers[0][0].inputs <= inputs;
}

FusedShape fused_find_shape(const FusedShape *shapes, const FusedMlp *mlp) {
    while (shapes->kernel && !holds(shapes->hidden, shapes->inputs, mlp)) shapes++;
    return *shapes;
}

// The driver keeps 1 KiB of shared memory for each block.
static int32_t blocks_that_fit(const Device *device, const UpdateShape *shape) {
    return device->scratch_per_processor / (shape->bytes + TEAM_OVERHEAD_BYTES);
}

// A lone block idles its multiprocessor at every barrier, so shapes of which two fit come first.
int32_t fused_find_update(const Device *device, const FusedMlp *mlp) {
    for (int32_t blocks = 2; blocks > 0; blocks--)
        for (int32_t i = 0; i < COUNT_OF(updates); i++)
            if (holds(updates[i].hidden, updates[i].inputs, mlp) &&
                updates[i].depth == mlp->depth && updates[i].bytes <= device->scratch_per_team &&
                blocks_that_fit(device, &updates[i]) >= blocks)
                return i;
    return -1;
}

static int32_t rollout_bytes(FusedShape shape, int32_t depth, const Rollout *rollout,
                             int32_t warps) {
    return ROLLOUT_BYTES(shape.hidden, shape.inputs, depth) +
           warps * rollout_warp_bytes(rollout, shape.hidden, shape.inputs) +
           (warps == 1 ? ROLLOUT_BLOCK_AREA_BYTES : 0);
}

// Whether y is a dense layer on one to FUSED_DEPTH hidden layers on the input.
static const char *match_tower(const Net *net, Value y, int tower, FusedMlp *mlp) {
    const Op *ops = net->ops;
    int32_t depth = 0;
    for (Value x = ops[y].in; x != 0; x = ops[ops[x].in].in, depth++) {
        const OpKind kind = ops[x].kind;
        if (ops[ops[x].in].kind != OP_DENSE || kind != ops[ops[y].in].kind)
            return "it takes only a Linear and the same activation in each layer";
        if (kind != OP_TANH && kind != OP_RELU && kind != OP_LEAKY_RELU && kind != OP_ELU)
            return "it has only Tanh, ReLU, LeakyReLU and ELU";
    }
    if (depth < 1 || depth > FUSED_DEPTH)
        return "it needs one to three hidden layers in each tower";
    mlp->depth = MAX(mlp->depth, depth);
    mlp->layers[tower][FUSED_LAST] = ops[y].layer;
    for (int i = depth; i < FUSED_DEPTH; i++) mlp->activations[tower][i] = OP_KINDS;
    for (Value x = ops[y].in; depth-- > 0; x = ops[ops[x].in].in) {
        mlp->activations[tower][depth] = ops[x].kind;
        mlp->layers[tower][depth] = ops[ops[x].in].layer;
    }
    return NULL;
}

static const char *match_network(const Net *net, PolicyValues outputs, FusedMlp *mlp) {
    const bool continuous = outputs.variances != NO_VALUE;
    const Layer variance = continuous ? net->ops[outputs.variances].layer : (Layer){0};
    *mlp = (FusedMlp){
        .depth = 2, .log_std = variance.weights, .continuous = continuous, .sde = variance.inputs};
    const char *reason = match_tower(net, outputs.logits, 0, mlp);
    return reason ? reason : match_tower(net, outputs.value, 1, mlp);
}

const char *fused_match(const Net *net, PolicyValues outputs, const Head *head,
                        const Device *device, const EnvKernels *kernels, ObsLayout obs,
                        FusedMlp *mlp) {
    if (net->input != INPUT_VECTOR) return "it takes no convolutions";
    if (net->state_floats) return "it takes no LSTM";
    if (!kernels->rollouts)
        return "the environment has teams, phases, byte observations or a state above 16 KiB";
    const char *reason = match_network(net, outputs, mlp);
    if (reason) return reason;

    const FusedShape shape = fused_find_shape(kernels->rollouts, mlp);
    if (!shape.kernel) return "it takes up to 128 inputs and 128 units a layer";
    if (head->outputs > (head->space.kind == HL_CONTINUOUS ? FUSED_VARIANCES : FUSED_OUTPUTS))
        return "it takes up to 16 choices or buttons, or 8 values";
    if (!device->is_gpu) return NULL;
    if (device->capability < 80) return "it needs a GPU of sm_80 or later";
    Rollout sized = {.head = *head, .samples = samples_layout(obs, head->space.count)};
    if (fused_find_update(device, mlp) < 0 ||
        rollout_bytes(shape, mlp->depth, &sized, 1) > device->scratch_per_team)
        return "this GPU has too little shared memory for the network";
    return NULL;
}

// Rough nanoseconds for one sample's forward pass through one tower on a core.
static int64_t sample_cost(const FusedMlp *mlp) { return mlp->layers[1][FUSED_LAST].biases / 64; }

void fused_collect(Queue *queue, const FusedMlp *mlp, const EnvKernels *kernels,
                   const Rollout *rollout) {
    const Device *device = queue->device;
    FusedRollout args = {*rollout, *mlp, 0};
    int64_t envs = rollout->batch.count;
    if (!device->is_gpu) {
        // No result depends on the grouping, so it may follow the number of threads.
        int32_t group = (int32_t)MIN(CPU_TILE, ROUND_UP(DIVIDE_UP(envs, device->processors), 4));
        int64_t cost = 3 * sample_cost(mlp) * group * rollout->steps;
        cpu_rollout_launch(
            queue, grid_teams(DIVIDE_UP(envs, group), 1, 0, cost),
            &(CpuRollout){args, kernels->step, kernels->observe, kernels->restart, group});
        return;
    }
    // With few environments, blocks use fewer warps so that all multiprocessors get work.
    FusedShape shape = fused_find_shape(kernels->rollouts, mlp);
    int64_t warps = DIVIDE_UP(envs, 32);
    args.warps = (int32_t)MIN(ROLLOUT_WARPS, DIVIDE_UP(warps, device->processors));
    while (args.warps > 1 &&
           rollout_bytes(shape, mlp->depth, rollout, args.warps) > device->scratch_per_team)
        args.warps--;
    queue_launch(queue, shape.kernel,
                 grid_teams(DIVIDE_UP(warps, args.warps), 32 * ROLLOUT_WARPS,
                            rollout_bytes(shape, mlp->depth, rollout, args.warps), 0),
                 &args);
}

int32_t fused_slices(const Device *device, const FusedMlp *mlp, int32_t batch_size) {
    // On a CPU the count follows from the shape alone, so that threads do not change the sums.
    if (!device->is_gpu) return (int32_t)MIN(DIVIDE_UP((int64_t)batch_size, 512), 64);

    // On a GPU, one wave of blocks.
    const UpdateShape shape = updates[fused_find_update(device, mlp)];
    const int32_t fit = blocks_that_fit(device, &shape);
    int32_t blocks =
        MIN(fit, UPDATE_BLOCKS(shape.hidden, shape.inputs, shape.depth)) * device->processors;
    return (int32_t)MIN(DIVIDE_UP((int64_t)batch_size, shape.tile), MAX(blocks / 2, 1));
}

Grid fused_update_grid(const Device *device, const FusedUpdate *update) {
    const int64_t teams = 2 * (int64_t)update->count;
    if (!device->is_gpu) return grid_teams(teams, 1, 0, 200 * sample_cost(&update->network));
    const UpdateShape shape = updates[fused_find_update(device, &update->network)];
    return grid_teams(teams, UPDATE_LANES(shape.hidden), shape.bytes, 0);
}
