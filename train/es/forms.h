// Which form a population plays in, and the layout and grid of those that play whole episodes.
#ifndef TRAIN_ES_FORMS_H
#define TRAIN_ES_FORMS_H

#include "train/es/genome_layout.h"
#include "train/run/trainer.h"

typedef enum {
    PLAY_TEAM,     // a team for each episode
    PLAY_MIRRORED, // a warp for the two episodes of a mirrored pair
    PLAY_LOW_RANK, // a lane for each episode, and one set of weights for them all
    PLAY_LOCKSTEP  // a batch of environments that step together
} PlayForm;

typedef struct {
    PlayForm form;
    // Why it is lockstep, or why noise of low rank does not get its kernel. Otherwise NULL.
    const char *reason;
    const Kernel *kernel;
    Grid grid;
    union { // each starts with its EpisodeJobs
        EpisodeJobs jobs;
        TeamEpisodes team;
        MirroredEpisodes mirrored;
        LowRankEpisodes low_rank;
    } args;
} FormPlan;

// The quickest form that the brain, the noise, the environment and the device allow.
FormPlan form_choose(const Trainer *trainer, const GenomeLayout *genome_layout,
                     const EpisodeJobs *jobs);
const char *form_describe(PlayForm form);

// A team's lanes, its cost for a step, and the bytes of its BrainBuffers.work.
int32_t brain_lanes(const Brain *brain);
int64_t brain_step_cost(const Brain *brain);
int64_t brain_work_bytes(const Brain *brain, const Population *population);

#endif
