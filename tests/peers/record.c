// Usage: peer-record FOLDER DEVICE ITERATIONS KEY=VALUE ...
//
// Trains with PPO or IMPALA, and saves what a peer needs to repeat each iteration N:
//   policy-N.safetensors    the policy that it starts from
//   rollout-N.safetensors   its rollout and metrics, and the order of PPO's minibatches
//   gradient-N.safetensors  of IMPALA's latest update, or of PPO's first minibatch before
//                           clipping, if there are convolutions or LSTMs
#include "tests/peers/record.h"

#include <stdio.h>
#include <stdlib.h>

#include "train/config/settings.h"
#include "train/impala/impala.h"

static bool record(Trainer *trainer, const char *folder, int64_t iterations, Error *error) {
    const Algorithm *algorithm = trainer->algorithm;
    for (int64_t i = 0;
         algorithm->policy->save(trainer, recording_path(folder, "policy", i).text, error); i++) {
        if (i == iterations) return true;
        if (!(algorithm == &impala_algorithm ? record_impala : record_ppo)(trainer, folder, i,
                                                                           error))
            break;
    }
    return false;
}

int main(int argc, char **argv) {
    if (argc < 5) {
        fputs("usage: peer-record FOLDER DEVICE ITERATIONS KEY=VALUE ...\n", stderr);
        return ERROR_INPUT;
    }
    Error error = {0};
    Device device = {0};
    Trainer trainer = {0};
    json_t *given = json_object();
    bool ok =
        settings_assign(given, (Assignments){(const char *const *)argv + 4, argc - 4}, &error) &&
        trainer_configure(&trainer, given, &error) && device_open(&device, argv[2], 1, &error) &&
        trainer_plan(&trainer, &device, (TrainerMode){.trains = true}, &error) &&
        trainer_start(&trainer, &error) &&
        record(&trainer, argv[1], strtol(argv[3], NULL, 10), &error);
    if (!ok) fprintf(stderr, "peer-record: %s\n", error.message);
    trainer_close(&trainer);
    device_close(&device);
    json_decref(given);
    return ok ? EXIT_SUCCESS : (int)error.kind;
}
