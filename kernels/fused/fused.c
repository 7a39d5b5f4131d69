#include "kernels/fused/fused.h"

#include "kernels/fused/cpu_tower.h"

FusedShape fused_find_shape(const FusedShape *shapes, const FusedMlp *mlp) {
    int32_t hidden = 0, inputs = mlp->layers[0][0].inputs;
    for (int tower = 0; tower < 2; tower++)
        for (int i = 0; i < 2; i++) hidden = MAX(hidden, mlp->layers[tower][i].outputs);
    while (shapes->kernel && (shapes->hidden < hidden || shapes->inputs < inputs)) shapes++;
    return *shapes;
}

static int32_t rollout_bytes(FusedShape shape, const Rollout *rollout, int32_t warps) {
    return ROLLOUT_BYTES(shape.hidden, shape.inputs) +
           warps * rollout_warp_bytes(rollout, shape.hidden, shape.inputs);
}

// Whether y is three dense layers on the input, with `activation` between them.
static bool match_tower(const Net *net, Value y, OpKind activation, Layer layers[3]) {
    for (int i = 2; i >= 0; i--) {
        const Op *dense = &net->ops[y];
        if (dense->kind != OP_DENSE) return false;
        layers[i] = dense->layer;
        if (i > 0 && net->ops[dense->in].kind != activation) return false;
        y = i > 0 ? net->ops[dense->in].in : dense->in;
    }
    return y == 0;
}

static const char *match_network(const Net *net, PolicyValues outputs, FusedMlp *mlp) {
    const OpKind activation = net->ops[net->ops[outputs.logits].in].kind;
    const Op *variance = outputs.variances == NO_VALUE ? NULL : &net->ops[outputs.variances];
    *mlp = (FusedMlp){.log_std = variance ? variance->layer.weights : 0,
                      .relu = activation == OP_RELU,
                      .continuous = variance,
                      .sde = variance && variance->layer.inputs};
    if (!match_tower(net, outputs.logits, activation, mlp->layers[0]) ||
        !match_tower(net, outputs.value, activation, mlp->layers[1]))
        return "it needs exactly two hidden layers in each tower, each a Linear and an activation";
    return activation == OP_TANH || mlp->relu ? NULL : "it has only Tanh and ReLU";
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
    // An environment may have been compiled for more inputs than the update needs.
    const int32_t inputs = obs.inputs <= 16 ? 16 : obs.inputs <= 32 ? 32 : 128;
    if (UPDATE_BYTES(shape.hidden, inputs) > device->scratch_per_team ||
        rollout_bytes(shape, &sized, 1) > device->scratch_per_team)
        return "this GPU has too little shared memory for the network";
    return NULL;
}

// Rough nanoseconds for one sample's forward pass through one tower on a core.
static int64_t sample_cost(const FusedMlp *mlp) { return mlp->layers[1][2].biases / 64; }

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
    while (rollout_bytes(shape, rollout, args.warps) > device->scratch_per_team) args.warps--;
    queue_launch(queue, shape.kernel,
                 grid_teams(DIVIDE_UP(warps, args.warps), 32 * ROLLOUT_WARPS,
                            rollout_bytes(shape, rollout, args.warps), 0),
                 &args);
}

int32_t fused_slices(const Device *device, FusedShape shape, int32_t batch_size) {
    // On a CPU the count follows from the shape alone, so that threads do not change the sums.
    if (!device->is_gpu) return (int32_t)MIN(DIVIDE_UP((int64_t)batch_size, 512), 64);

    // On a GPU, one wave of blocks. The driver keeps 1 KiB of shared memory for each.

    int32_t fit = device->scratch_per_processor /
                  (UPDATE_BYTES(shape.hidden, shape.inputs) + TEAM_OVERHEAD_BYTES);
    int32_t blocks = MIN(fit, UPDATE_BLOCKS(shape.hidden, shape.inputs)) * device->processors;
    return (int32_t)MIN(DIVIDE_UP((int64_t)batch_size, FUSED_TILE), MAX(blocks / 2, 1));
}

Grid fused_update_grid(const Device *device, FusedShape shape, const FusedUpdate *update) {
    const int64_t teams = 2 * (int64_t)update->count;
    return device->is_gpu ? grid_teams(teams, UPDATE_LANES(shape.hidden),
                                       UPDATE_BYTES(shape.hidden, shape.inputs), 0)
                          : grid_teams(teams, 1, 0, 200 * sample_cost(&update->network));
}
