#include "tests/support/evolutions.h"

#include <stdlib.h>

#include "tests/reference/brain.h"
#include "tests/support/es_optimizers.h"
#include "tests/support/vec_envs.h"

const float *evolution_members(Test *t, Trainer *trainer) {
    const EsOptimizer *optimizer = &es_of(trainer)->optimizer;
    size_t floats = (size_t)optimizer->population.size * (size_t)optimizer->population.length;
    float *members = test_allocate(t, sizeof(float) * floats);
    optimizers_express(t, &trainer->queue, optimizer, members);
    return members;
}

RngKey evolution_origin(Test *t, Trainer *trainer, int64_t job) {
    EpisodeJobs jobs = es_of(trainer)->evaluator.jobs;
    jobs.population.generation =
        trainer_fetch(t, trainer, jobs.population.generation, sizeof(int64_t));
    return job_rng_key(&jobs, job / jobs.runs, (int32_t)(job % jobs.runs));
}

const Episode *evolution_play(Test *t, Trainer *trainer) {
    PopulationEvaluator *evaluator = &es_of(trainer)->evaluator;
    es_begin(es_of(trainer), &trainer->queue);
    population_evaluator_finish(evaluator, trainer);
    return trainer_fetch(t, trainer, evaluator->jobs.episodes,
                         sizeof(Episode) * (size_t)evaluator->jobs.count);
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
    const HlActionSpace *space = &trainer->env_config.spec.actions;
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
static Episode replay(TestVecEnv *s, ReferenceBrain brain, const Trainer *trainer) {
    const RunnerOptions *runner = &es_of(trainer)->options.episode_runner;
    const EnvBatch *batch = &s->vec_env.batch;
    vec_env_start(&s->vec_env, s->queue, brain.origin.seed, brain.origin.index);
    for (Episode episode = {0};;) {
        choose(trainer, reference_forward(&brain, batch->observations),
               obs_mask(&batch->obs, batch->observations), batch->actions);
        vec_env_step(&s->vec_env, s->queue);
        bool cut = runner->max_steps_per_run > 0 && episode.length == runner->max_steps_per_run;
        episode.total_reward += batch->outcomes->reward + (cut ? runner->max_steps_penalty : 0);
        episode.length++;
        if (cut || batch->outcomes->done != DONE_NONE) return episode;
    }
}

const Episode *evolution_replay(Test *t, Trainer *trainer) {
    const Es *es = es_of(trainer);
    const RunnerOptions *runner = &es->options.episode_runner;
    char *options = json_dumps(trainer->env_config.resolved, 0);
    test_defer(t, free, options);
    TestVecEnv *s = test_vec_env(t, t->cpu, trainer->env_config.registration->id, options, 1, 0);
    if (!s) abort();
    const float *members = evolution_members(t, trainer);
    int64_t count = es_episodes(es);
    Episode *episodes = test_allocate(t, sizeof *episodes * (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        const float *genome =
            members + i / runner->number_fitness_runs * es->optimizer.population.length;
        episodes[i] = replay(
            s, reference_brain(t, trainer, genome, evolution_origin(t, trainer, i)), trainer);
    }
    return episodes;
}

bool evolutions_agree(Test *t, Trainer *first, Trainer *second) {
    const Episode *one = evolution_play(t, first), *other = evolution_play(t, second);
    for (int64_t i = 0; i < es_of(first)->evaluator.jobs.count; i++)
        if (hl_float_bits(one[i].total_reward) != hl_float_bits(other[i].total_reward) ||
            one[i].length != other[i].length)
            return FAIL_RUNTIME(&t->error, "trial %lld gives %.9g in %d steps, and %.9g in %d",
                                (long long)i, one[i].total_reward, one[i].length,
                                other[i].total_reward, other[i].length);
    return true;
}
