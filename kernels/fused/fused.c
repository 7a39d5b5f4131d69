#include "kernels/fused/fused.h"

#include "kernels/fused/cpu.h"
#include "kernels/fused/cpu_tower.h"
#include "kernels/fused/layout.h"

#define DESCRIBE_UPDATE(H, IN) FUSED_KERNEL(fused_update_##H##_##IN, FusedUpdate, H)
#define DESCRIBE_RESIDENT(H, IN) FUSED_KERNEL(fused_resident_##H##_##IN, FusedResident, H)
FUSED_SHAPES(DESCRIBE_UPDATE)
RESIDENT_SHAPES(DESCRIBE_RESIDENT)

#define LIST_UPDATE(H, IN) {H, IN, &fused_update_##H##_##IN##_kernel},
#define LIST_RESIDENT(H, IN) {H, IN, &fused_resident_##H##_##IN##_kernel},
static const FusedShape updates[] = {FUSED_SHAPES(LIST_UPDATE){0}};
static const FusedShape residents[] = {RESIDENT_SHAPES(LIST_RESIDENT){0}};

// The first shape that holds the network; its kernel is NULL if none does.
static FusedShape find_shape(const FusedShape *shapes, const ActorCritic *network) {
    int32_t hidden = 0, inputs = network->towers[0].layers[0].inputs;
    for (int tower = 0; tower < TOWERS; tower++)
        for (int i = 0; i < 2; i++) hidden = MAX(hidden, network->towers[tower].layers[i].outputs);
    while (shapes->kernel && (shapes->hidden < hidden || shapes->inputs < inputs)) shapes++;
    return *shapes;
}

static int32_t rollout_bytes(FusedShape shape, const Rollout *rollout, int32_t warps) {
    return ROLLOUT_BYTES(shape.hidden, shape.inputs) +
           warps * rollout_warp_bytes(rollout, shape.hidden, shape.inputs);
}

const char *fused_fallback_reason(const Device *device, const ActorCritic *network,
                                  const EnvKernels *kernels, ObsLayout obs) {
    const Head *head = &network->head;
    if (network->trunk_count) return "it takes no convolutions";
    if (network->core_depth) return "it takes no LSTM";
    if (!kernels->rollouts)
        return "the environment has teams, phases, byte observations or a state above 16 KiB";
    if (network->towers[POLICY_TOWER].depth != 3 || network->towers[VALUE_TOWER].depth != 3)
        return "it needs exactly two hidden layers in each tower";
    FusedShape update = find_shape(updates, network);
    FusedShape rollout = find_shape(kernels->rollouts, network);
    if (!update.kernel || !rollout.kernel) return "it takes up to 128 inputs and 128 units a layer";
    Activation activation = network->towers[POLICY_TOWER].activation;
    if (activation != ACTIVATION_TANH && activation != ACTIVATION_RELU)
        return "it has only Tanh and ReLU";
    if (head->outputs > (head->space.kind == HL_CONTINUOUS ? FUSED_VARIANCES : FUSED_OUTPUTS))
        return "it takes up to 16 choices or buttons, or 8 values";
    if (!device->is_gpu) return NULL;

    if (device->capability < 80) return "it needs a GPU of sm_80 or later";
    Rollout sized = {.head = *head, .samples = samples_layout(obs, head->space.count)};
    if (UPDATE_BYTES(update.hidden, update.inputs) > device->scratch_per_team ||
        rollout_bytes(rollout, &sized, 1) > device->scratch_per_team)
        return "this GPU has too little shared memory for the network";
    return NULL;
}

FusedNetwork fused_network(const ActorCritic *network) {
    FusedNetwork fused = {.parameters = network->parameters,
                          .log_std = network->log_std,
                          .relu = network->towers[POLICY_TOWER].activation == ACTIVATION_RELU,
                          .continuous = network->log_std_count > 0,
                          .sde = network->head.sde_inputs > 0};
    for (int tower = 0; tower < TOWERS; tower++)
        for (int i = 0; i < 3; i++) fused.layers[tower][i] = network->towers[tower].layers[i];
    return fused;
}

bool fused_can_multirun(const Device *device, const ActorCritic *network) {
    return !device->is_gpu || find_shape(updates, network).kernel->multirun;
}

// Rough nanoseconds for one sample's forward pass through one tower on a core.
static int64_t sample_cost(const ActorCritic *network) { return network->size / 64; }

const Kernel *fused_rollout_kernel(const ActorCritic *network, const EnvKernels *kernels) {
    return find_shape(kernels->rollouts, network).kernel;
}

void fused_collect(Queue *queue, const ActorCritic *network, const EnvKernels *kernels,
                   const Rollout *rollout) {
    const Device *device = queue->device;
    FusedRollout args = {*rollout, fused_network(network), 0};
    int64_t envs = rollout->batch.count;
    if (!device->is_gpu) {
        // No result depends on the grouping, so it may follow the number of threads.
        int32_t group = (int32_t)MIN(CPU_TILE, ROUND_UP(DIVIDE_UP(envs, device->processors), 4));
        int64_t cost = 3 * sample_cost(network) * group * rollout->steps;
        cpu_rollout_launch(
            queue, grid_teams(DIVIDE_UP(envs, group), 1, 0, cost),
            &(CpuRollout){args, kernels->step, kernels->observe, kernels->restart, group});
        return;
    }
    // Few environments are spread over all the multiprocessors, a warp to each.
    FusedShape shape = find_shape(kernels->rollouts, network);
    int64_t warps = DIVIDE_UP(envs, 32);
    args.warps = (int32_t)MIN(ROLLOUT_WARPS, DIVIDE_UP(warps, device->processors));
    while (rollout_bytes(shape, rollout, args.warps) > device->scratch_per_team) args.warps--;
    queue_launch(queue, shape.kernel,
                 grid_teams(DIVIDE_UP(warps, args.warps), 32 * ROLLOUT_WARPS,
                            rollout_bytes(shape, rollout, args.warps), 0),
                 &args);
}

int32_t fused_slices(const Device *device, const ActorCritic *network, int32_t batch_size) {
    // On a CPU the count follows from the shape alone, so that threads do not change the sums.
    if (!device->is_gpu) return (int32_t)MIN(DIVIDE_UP((int64_t)batch_size, 512), 64);

    // On a GPU, one wave of blocks. The driver keeps 1 KiB of shared memory for each.
    FusedShape shape = find_shape(updates, network);
    int32_t fit = device->scratch_per_processor /
                  (UPDATE_BYTES(shape.hidden, shape.inputs) + TEAM_OVERHEAD_BYTES);
    int32_t blocks = MIN(fit, UPDATE_BLOCKS(shape.hidden, shape.inputs)) * device->processors;
    return (int32_t)MIN(DIVIDE_UP((int64_t)batch_size, FUSED_TILE), MAX(blocks / TOWERS, 1));
}

void fused_gradient(Queue *queue, const ActorCritic *network, const FusedUpdate *update) {
    int64_t teams = (int64_t)TOWERS * update->count;
    if (!queue->device->is_gpu) {
        cpu_update_launch(queue, grid_teams(teams, 1, 0, 200 * sample_cost(network)), update);
        return;
    }
    FusedShape shape = find_shape(updates, network);
    queue_launch(
        queue, shape.kernel,
        grid_teams(teams, UPDATE_LANES(shape.hidden), UPDATE_BYTES(shape.hidden, shape.inputs), 0),
        update);
}

static Grid resident_grid(FusedShape shape) {
    return grid_teams(1, TOWERS * UPDATE_LANES(shape.hidden),
                      TOWERS * UPDATE_BYTES(shape.hidden, shape.inputs), 0);
}

bool fused_can_reside(const Device *device, const ActorCritic *network, int32_t batch_size) {
    FusedShape shape = find_shape(residents, network);
    return device->is_gpu && batch_size <= RESIDENT_MAX_BATCH && shape.kernel &&
           resident_grid(shape).scratch <= device->scratch_per_team;
}

void fused_reside(Queue *queue, const ActorCritic *network, const FusedResident *resident) {
    FusedShape shape = find_shape(residents, network);
    queue_launch(queue, shape.kernel, resident_grid(shape), resident);
}
