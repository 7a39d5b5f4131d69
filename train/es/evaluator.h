// Plays a population's episode jobs, in the quickest form that the brain and the environment allow.
#ifndef TRAIN_ES_EVALUATOR_H
#define TRAIN_ES_EVALUATOR_H

#include "kernels/device/graph.h"
#include "kernels/evolve/lockstep.h"
#include "train/es/forms.h"

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    EpisodeJobs jobs; // the owner sets all but the batch and the episodes
    const GenomeLayout *genome_layout;
    FormPlan plan;
    VecEnv vec_env;
    Lockstep lockstep;
    Graph steps;
    AsyncReadback tallies[2];
} PopulationEvaluator;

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
