// One generation. The host only queues it, unless the population plays in lockstep.
//
// Each rank plays its share of the members. All else is done by every rank alike.
#include "train/es/es.h"

void es_iterate(Trainer *trainer) {
    Es *es = trainer->state;
    graph_run(&es->begin, &trainer->queue);
    player_finish(&es->player, &trainer->queue);
    graph_run(&es->conclude, &trainer->queue);
}

void es_begin(void *context, Queue *queue) {
    const Es *es = context;
    queue_phase(queue, PHASE_LEARNING);
    search_ask(&es->search, queue);
    player_begin(&es->player, queue);
}

void es_conclude(void *context, Queue *queue) {
    const Es *es = context;
    const Generation *g = &es->generation;
    queue_phase(queue, PHASE_LEARNING);
    generation_score_launch(queue, grid_items(es->player.trials.count / g->runs, g->runs), g);
    const Gathered parts[] = {{g->ranking.fitness, sizeof(double) * (size_t)es->share},
                              {g->ranking.steps, sizeof(int64_t) * (size_t)es->share},
                              statistics_gathered(es->statistics)};
    ranks_gather(es->ranks, queue, parts, COUNT_OF(parts), "the all-gather of the fitness");
    search_tell(&es->search, queue);
    generation_summarise_launch(queue, grid_teams(1, SUMMARY_LANES, SUMMARY_SCRATCH, 1), g);
    statistics_report(es->statistics, queue);
}

void es_refresh(Trainer *trainer) {
    const Es *es = trainer->state;
    generation_report_launch(&trainer->queue, grid_items(1, 1), &es->generation);
}

void es_play_policy(Trainer *trainer, uint64_t seed) {
    Es *es = trainer->state;
    es->evaluator.trials.seed = seed;
    player_begin(&es->evaluator, &trainer->queue);
    player_finish(&es->evaluator, &trainer->queue);
}
