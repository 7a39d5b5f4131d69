// The parts of peer-record, which record.c describes.
#ifndef TESTS_PEERS_RECORD_H
#define TESTS_PEERS_RECORD_H

#include "base/file.h"
#include "train/policy/collector.h"

// Each runs one iteration, and saves its rollout and its gradient.
bool record_ppo(Trainer *trainer, const char *folder, int64_t iteration, Error *error);
bool record_impala(Trainer *trainer, const char *folder, int64_t iteration, Error *error);

Path recording_path(const char *folder, const char *stem, int64_t iteration);
// With the latest report, and a further tensor from each of the device and the host, or NULL.
bool recording_save_rollout(Trainer *trainer, const Rollout *rollout, const Tensor *device,
                            const Tensor *host, const char *path, Error *error);
// A gradient has the layout of the parameters, and is saved as a policy.
bool recording_save_gradient(Trainer *trainer, const Policy *policy, float *gradient,
                             const char *path, Error *error);

#endif
