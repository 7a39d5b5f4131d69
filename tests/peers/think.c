// Usage: peer-think RUN
//
// Plays one episode of an evolved policy on the CPU. It prints a JSON line with the first hidden
// and cell state of each LSTM layer, and then one for each step, with its observation and outputs.
#include <stdio.h>
#include <stdlib.h>

#include "kernels/evolve/brain/forward.h"
#include "train/es/es.h"
#include "train/run/folder.h"

typedef struct {
    const PopulationEvaluator *evaluator;
    json_t *observation; // that the next outputs answer
} Observer;

static void print_line(json_t *line) {
    json_dumpf(line, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(line);
}

static json_t *first_states(const Brain *brain, const RngKey *origin) {
    json_t *layers = json_array();
    for (int32_t number = 0; number < brain->layer_count; number++) {
        if (brain->layers[number].kind != LAYER_LSTM) continue;
        json_t *units = json_array();
        for (int32_t unit = 0; unit < brain->layers[number].size; unit++) {
            HlRng rng = brain_stream(origin, 0, number, unit);
            float hidden, cell;
            hl_rng_normals(&rng, &hidden, &cell);
            json_array_append_new(units, json_pack("[f, f]", (double)hidden, (double)cell));
        }
        json_array_append_new(layers, units);
    }
    return layers;
}

static bool show(void *context, const uint8_t *pixels, Error *error) {
    (void)pixels, (void)error;
    Observer *o = context;
    const Brain *brain = &o->evaluator->jobs.brain;
    const EnvBatch *batch = &o->evaluator->vec_env.batch;
    const BrainLayer *last = &brain->layers[brain->layer_count - 1];
    if (o->observation) {
        json_t *outputs = json_array();
        for (int32_t i = 0; i < last->size; i++)
            json_array_append_new(outputs,
                                  json_real(o->evaluator->lockstep.states[last->state + i]));
        print_line(json_pack("{s:o, s:o}", "observation", o->observation, "outputs", outputs));
    } else {
        print_line(first_states(brain, batch->rng_keys));
    }
    o->observation = json_array();
    for (int32_t i = 0; i < batch->obs.inputs; i++)
        json_array_append_new(o->observation,
                              json_real(obs_input(&batch->obs, batch->observations, i)));
    return true;
}

static bool play(Trainer *trainer, Error *error) {
    Observer observer = {&((const Es *)trainer->state)->evaluation, NULL};
    Episode episode;
    bool ok =
        es_algorithm.policy->evaluate(trainer, 0, &episode, &(FrameSink){show, &observer}, error);
    json_decref(observer.observation);
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: peer-think RUN\n", stderr);
        return ERROR_INPUT;
    }
    Error error = {0};
    Device device = {0};
    Trainer trainer = {0};
    Path policy;
    json_t *config = folder_read_config(argv[1], &error);
    bool ok =
        config && folder_find_policy(&policy, argv[1], "last", &error) &&
        trainer_configure(&trainer, config, &error) && device_open(&device, "cpu", 1, &error) &&
        trainer_plan(&trainer, &device, (TrainerMode){.episodes = 1, .draws = true}, &error) &&
        trainer_start(&trainer, &error) && es_load_policy(&trainer, policy.text, &error) &&
        play(&trainer, &error);
    if (!ok) fprintf(stderr, "peer-think: %s\n", error.message);
    trainer_close(&trainer);
    device_close(&device);
    json_decref(config);
    return ok ? EXIT_SUCCESS : (int)error.kind;
}
