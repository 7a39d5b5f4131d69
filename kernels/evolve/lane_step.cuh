// A step of a job whose environment lives in one lane.
//
// The includer has defined EnvInstance and instance_step.
#ifndef KERNELS_EVOLVE_LANE_STEP_CUH
#define KERNELS_EVOLVE_LANE_STEP_CUH

#include "kernels/evolve/episode_jobs.h"

// Chooses the action and steps the environment. Returns whether the job goes on.
HL_FN bool job_steps(const EpisodeJobs *t, const EnvBatch *batch, EnvInstance *instance,
                     int64_t job, const float *obs, const float *outputs, HlAction *action) {
    if (job_choose(t, outputs, obs_mask(&batch->obs, obs), action))
        return !job_ends(t, job, instance_step(batch, instance, 0, action));
    job_fails(t, job, instance->episode.length + 1);
    return false;
}

#endif
