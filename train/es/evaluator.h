// Plays a population's episode jobs, in the quickest form that the brain and the environment allow.
#ifndef TRAIN_ES_EVALUATOR_H
#define TRAIN_ES_EVALUATOR_H

#include "kernels/device/graph.h"
#include "kernels/evolve/lockstep.h"
#include "train/es/genome_layout.h"
#include "train/run/trainer.h"

typedef enum {
    PLAY_TEAM,     // a team for each episode
    PLAY_LOW_RANK, // a lane for each episode, and one set of weights for them all
    PLAY_LOCKSTEP  // a batch of environments that step together
} PlayForm;

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    EpisodeJobs jobs; // the owner sets the population, the runs, the rules and which to play
    const GenomeLayout *genome_layout;
    PlayForm form;
    VecEnv vec_env;
    Grid grid;
    TeamEpisodes team_episodes;
    Lockstep lockstep;
    Graph steps;
    AsyncReadback tallies[2];
} PopulationEvaluator;

// Why a population like this one must play in lockstep, or NULL.
const char *population_evaluator_fallback_reason(const Trainer *trainer,
                                                 const GenomeLayout *genome_layout,
                                                 const EpisodeJobs *jobs);
// A rank's part of the population must start at a multiple of this many members.
int32_t population_evaluator_granule(const Trainer *trainer, const GenomeLayout *genome_layout,
                                     const Population *population);
// Follows the trainer's path and precision. With `draws`, it plans one slot and an image to render.
void population_evaluator_plan(PopulationEvaluator *evaluator, Trainer *trainer,
                               const GenomeLayout *genome_layout, bool draws);
// Declares the brains of `slots` lockstep slots, and returns the grid for lockstep_forward.
Grid population_evaluator_plan_slots(Lockstep *lockstep, const EpisodeJobs *jobs, int64_t slots,
                                     const Device *device, Memory *memory);
// After the plan is committed and the population is complete.
bool population_evaluator_open(PopulationEvaluator *evaluator, Queue *queue, Error *error);
void population_evaluator_close(PopulationEvaluator *evaluator, Queue *queue);

// `begin` only queues work. `finish` drives lockstep's steps from the host until every job has
// ended; other forms need none. The queued work leaves the results in jobs.episodes.
void population_evaluator_begin(const PopulationEvaluator *evaluator, Queue *queue);
void population_evaluator_finish(PopulationEvaluator *evaluator, Trainer *trainer);

// Plays the jobs one after another, and sends every frame to the sink.
bool population_evaluator_show(PopulationEvaluator *evaluator, Queue *queue,
                               const FrameSink *frame_sink, Error *error);

#endif
