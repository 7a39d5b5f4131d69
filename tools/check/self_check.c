#include "tools/check/self_check.h"

#include <stdlib.h>
#include <string.h>

#include "sim/random_rollout.h"

enum { RANDOM_ROLLOUT_ENVS = 333, RANDOM_ROLLOUT_STEPS = 40 };

static void *random_steps_observations(Device *device, const char *id, size_t *bytes,
                                       Error *error) {
    RandomRollout random_rollout = {0};
    void *observations = NULL;
    if (random_rollout_open(&random_rollout, device, id, NULL, RANDOM_ROLLOUT_ENVS,
                            RANDOM_ROLLOUT_STEPS, error)) {
        *bytes = sizeof(float) * RANDOM_ROLLOUT_ENVS * RANDOM_ROLLOUT_STEPS *
                 obs_stride(&random_rollout.env_config.obs);
        queue_zero(&random_rollout.queue, random_rollout.args.observations, *bytes);
        for (int round = 0; round < 6; round++) random_rollout_play(&random_rollout);
        observations =
            queue_fetch(&random_rollout.queue, random_rollout.args.observations, *bytes, error);
    }
    random_rollout_close(&random_rollout);
    return observations;
}

static CheckResult check_environments(Device *device, Device *cpu, Error *note) {
    int count = 0;
    for (const Registration *entry = env_registry; entry->id; entry++) {
        if (!entry->environment->random_steps) continue;
        size_t bytes = 0;
        void *found = random_steps_observations(device, entry->id, &bytes, note);
        void *expected = found ? random_steps_observations(cpu, entry->id, &bytes, note) : NULL;
        bool same = expected && (memcmp(found, expected, bytes) == 0 ||
                                 FAIL_RUNTIME(note, "%s differs from the CPU's", entry->id));
        free(found);
        free(expected);
        if (!same) return CHECK_FAILED;
        count++;
    }
    return NOTE(note, CHECK_PASSED, "%d environments give the reference's bits", count);
}

const SelfCheck *self_check_at(int index) {
    static const SelfCheck environments = {"environments", check_environments};
    if (index-- == 0) return &environments;
    for (int i = 0; algorithms[i]; i++)
        for (const SelfCheck *check = algorithms[i]->diagnostics->checks; check && check->name;
             check++)
            if (index-- == 0) return check;
    return NULL;
}
