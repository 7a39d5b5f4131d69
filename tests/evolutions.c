#include "tests/evolutions.h"

#include <stdlib.h>

#include "tests/brain_reference.h"
#include "tests/searches.h"
#include "tests/sims.h"

const float *evolution_members(Test *t, Trainer *trainer) {
    const Search *search = &es_of(trainer)->search;
    size_t floats = (size_t)search->population.size * (size_t)search->population.length;
    float *members = test_allocate(t, sizeof(float) * floats);
    searches_express(t, &trainer->queue, search, members);
    return members;
}

Origin evolution_origin(Test *t, Trainer *trainer, int64_t trial) {
    Trials trials = es_of(trainer)->player.trials;
    trials.population.generation =
        trainer_fetch(t, trainer, trials.population.generation, sizeof(int64_t));
    return trial_origin(&trials, trial / trials.runs, (int32_t)(trial % trials.runs));
}

const Episode *evolution_play(Test *t, Trainer *trainer) {
    Player *player = &es_of(trainer)->player;
    es_begin(es_of(trainer), &trainer->queue);
    player_finish(player, trainer);
    return trainer_fetch(t, trainer, player->trials.episodes,
                         sizeof(Episode) * (size_t)player->trials.count);
}

double evolution_value(const Trainer *trainer, double output, double low, double high) {
    const BrainOptions *brain = &es_of(trainer)->options.brain;
    const BrainPart *last = brain->back.kind ? &brain->back : &brain->core;
    bool rectified = last->kind == BRAIN_FEED_FORWARD && last->activation == NEURON_RELU;
    double share = rectified ? output : (output + 1) / 2;
    return low + fmin(fmax(share, 0), 1) * (high - low);
}

static void choose(const Trainer *trainer, const double *outputs, const uint8_t *legal,
                   HlAction *action) {
    const HlActionSpace *space = &trainer->task.spec.actions;
    for (int j = 0, first = 0; j < space->count; first += space->choices[j++]) {
        if (space->kind == HL_CONTINUOUS) {
            action[j].value =
                (float)evolution_value(trainer, outputs[j], space->low[j], space->high[j]);
            continue;
        }
        double most = -INFINITY;
        for (int i = 0; i < space->choices[j]; i++)
            if ((!legal || legal[first + i]) && outputs[first + i] > most)
                most = outputs[first + i], action[j].choice = i;
    }
}

// The environment is on the CPU, where the host can reach its batch.
static Episode replay(TestSim *s, ReferenceBrain brain, const Trainer *trainer) {
    const RunnerOptions *runner = &es_of(trainer)->options.episode_runner;
    const Batch *batch = &s->sim.batch;
    sim_start(&s->sim, s->queue, brain.origin.seed, brain.origin.index);
    for (Episode episode = {0};;) {
        choose(trainer, reference_think(&brain, batch->views),
               view_mask(&batch->view, batch->views), batch->actions);
        sim_step(&s->sim, s->queue);
        bool cut = runner->max_steps_per_run > 0 && episode.length == runner->max_steps_per_run;
        episode.total += batch->outcomes->reward + (cut ? runner->max_steps_penalty : 0);
        episode.length++;
        if (cut || batch->outcomes->end != END_NONE) return episode;
    }
}

const Episode *evolution_replay(Test *t, Trainer *trainer) {
    const Es *es = es_of(trainer);
    const RunnerOptions *runner = &es->options.episode_runner;
    char *options = json_dumps(trainer->task.resolved, 0);
    test_defer(t, free, options);
    TestSim *s = test_sim(t, t->cpu, trainer->task.registration->id, options, 1, 0);
    if (!s) abort();
    const float *members = evolution_members(t, trainer);
    int64_t count = es_episodes(es);
    Episode *episodes = test_allocate(t, sizeof *episodes * (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        const float *genome =
            members + i / runner->number_fitness_runs * es->search.population.length;
        episodes[i] = replay(
            s, reference_brain(t, trainer, genome, evolution_origin(t, trainer, i)), trainer);
    }
    return episodes;
}

bool evolutions_agree(Test *t, Trainer *first, Trainer *second) {
    const Episode *one = evolution_play(t, first), *other = evolution_play(t, second);
    for (int64_t i = 0; i < es_of(first)->player.trials.count; i++)
        if (one[i].total != other[i].total || one[i].length != other[i].length)
            return FAIL_RUNTIME(&t->error, "trial %lld gives %.9g in %d steps, and %.9g in %d",
                                (long long)i, one[i].total, one[i].length, other[i].total,
                                other[i].length);
    return true;
}
