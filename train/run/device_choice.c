#include "train/run/device_choice.h"

#include <stdio.h>

#include "kernels/device/vector.h"

// However little work they hold, a GPU takes about this long for a rollout's step and for a
// minibatch. They are rounded from the GPU model, on the general and on the fused path.
static const double step_seconds[2] = {25e-6, 4e-6}, minibatch_seconds[2] = {50e-6, 15e-6};

// What a core reaches on small batches, for each lane of its vectors. Such batches use two cores.
static const double flop_a_second[2] = {1.5e9, 4e9};
#define ENV_STEP_SECONDS 0.3e-6

static bool prefers_cpu(const Trainer *trainer, int threads, Error *why) {
    const int64_t envs = trainer->work.envs, steps = trainer->iteration_steps;
    if (!envs) return false;
    const int cores = MIN(threads ? threads : device_count_cores(), 2), path = trainer->fused;
    const double gpu = step_seconds[path] / (double)envs +
                       minibatch_seconds[path] * (double)trainer->work.minibatches / (double)steps;
    const double cpu =
        ENV_STEP_SECONDS + trainer->work.flop / (flop_a_second[path] * VECTOR_WIDTH * cores);
    error_set(why, ERROR_NONE,
              "with %lld environment%s, a step is estimated at %.2g us here and %.2g us on the "
              "GPU; --device cuda takes that",
              (long long)envs, envs == 1 ? "" : "s", 1e6 * cpu, 1e6 * gpu);
    return cpu < gpu;
}

bool run_move_if_slower(Run *run, const json_t *given, const char *folder, Device *device,
                        int threads, Error *error) {
    Error why;
    if (!device->is_gpu || !device->reason[0] || run->ranks ||
        run->trainer.options.precision == PRECISION_BF16 ||
        !prefers_cpu(&run->trainer, threads, &why))
        return true;
    const Run blank = {.profiles = run->profiles, .mode = run->mode};
    run_close(run);
    device_close(device);
    *run = blank;
    if (!device_open(device, "cpu", threads, error)) return false;
    snprintf(device->reason, sizeof device->reason, "%.250s", why.message);
    return run_configure(run, given, folder, blank.mode, error) && run_plan(run, device, error);
}

// A warp takes 32 environments.
bool trainer_leaves_gpu_idle(const Trainer *trainer) {
    return trainer->work.envs &&
           trainer->work.envs < 32 * (int64_t)trainer->queue.device->processors / 8;
}
