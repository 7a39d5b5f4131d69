// Policies and checkpoints, loaded into the trainers that wrote them, and into the library.
#include <stdlib.h>
#include <zlib.h>

#include "hotloop/hotloop.h"
#include "tests/fuzz/targets.h"
#include "train/run/checkpoint.h"

// A policy's metadata may ask for any network that fits the machine. Larger ones are only planned.
enum { MOST_PLANNED_BYTES = 16 << 20 };

#define SHORT(env) "env: " env ", env_kwargs: {max_episode_steps: 6}, "
#define PPO "n_envs: 2, n_steps: 8, batch_size: 8, n_epochs: 1, stats_window_size: 2, "

static const char *const runs[] = {
    "{" SHORT("CartPole-v1") PPO "normalize: true, policy_kwargs: {net_arch: [2, 2]}}",
    "{" SHORT("Pendulum-v1") PPO "use_sde: true, policy: MlpLstmPolicy, "
                                 "policy_kwargs: {net_arch: [2], lstm_hidden_size: 2}}",
    "{" SHORT("CartPole-v1") "optimizer: {type: MU_ES, mu: 2, lambda_: 3, hof_size: 2, "
                             "extra_from_hof: 1}, brain: {number_neurons: 2, v_mask: random, "
                             "v_mask_param: 0.5}}",
    "{" SHORT("CartPole-v1") "optimizer: {type: CMA_ES, population_size: 4, hof_size: 2}, "
                             "brain: {type: FeedForward, hidden_layers: [1], use_bias: false}}",
    "{" SHORT("Pendulum-v1") "optimizer: {type: OPENAI_ES, population_size: 4, hof_size: 2}, "
                             "brain: {type: LSTM}}",
    "{" SHORT("CartPole-v1") "num_actors: 3, unroll_length: 3, core_size: 2, network: shallow, "
                             "stats_window_size: 2}",
    "{env: tictactoe, num_blocks: 1, num_channels: 1, numEps: 2, numMCTSSims: 2, batch_size: 2, "
    "epochs: 0.01, arenaCompare: 2, rating_opponents: 0, numItersForTrainExamplesHistory: 2}"};

static bool start_training(Trainer *trainer, const char *run, Device *cpu, Error *error) {
    json_t *given = parse_setting(run, error);
    bool ok = given && trainer_configure(trainer, given, error) &&
              trainer_plan(trainer, cpu, (TrainerMode){.trains = true}, error) &&
              trainer_start(trainer, error);
    json_decref(given);
    return ok;
}

static bool train(Trainer *trainer, int iterations, Error *error) {
    Report report;
    bool ok = trainer->algorithm->restore(trainer, FROM_SCRATCH, error) &&
              trainer_read_report(trainer, &report, error);
    for (int i = 0; ok && i < iterations; i++) {
        trainer->algorithm->iterate(trainer);
        ok = trainer_read_report(trainer, &report, error);
    }
    return ok;
}

static bool write_examples(Corpus *corpus, bool checkpoints, int count, Device *cpu, Error *error) {
    static const char path[] = "example.safetensors";
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        Trainer trainer = {0};
        ok = start_training(&trainer, runs[i], cpu, error) && train(&trainer, 2, error) &&
             (checkpoints
                  ? checkpoint_save(&trainer, &(LoopState){.best_return = 1, .latest_return = 1},
                                    path, error)
                  : trainer.algorithm->policy->save(&trainer, path, error)) &&
             corpus_add_file(corpus, runs[i], path, error);
        trainer_close(&trainer);
    }
    return ok;
}

bool policy_examples(Corpus *corpus, Device *cpu, Error *error) {
    return write_examples(corpus, false, COUNT_OF(runs), cpu, error);
}

bool checkpoint_examples(Corpus *corpus, Device *cpu, Error *error) {
    return write_examples(corpus, true, COUNT_OF(runs), cpu, error);
}

// As `eval` does it, where the file chooses the network. Numbers that load may still overflow.
static bool evaluate(const Case *c, Error *error) {
    Trainer trainer = {0};
    Episode episode;
    json_t *config = parse_setting(c->setting, error);
    const Algorithm *algorithm = config ? algorithm_of(config, error) : NULL;
    bool ok =
        algorithm && algorithm->config->from_policy(config, c->path, error) &&
        trainer_configure(&trainer, config, error) &&
        trainer_plan(&trainer, c->cpu, (TrainerMode){.episodes = 1}, error) &&
        (memory_total(&trainer.memory) > MOST_PLANNED_BYTES ||
         (trainer_start(&trainer, error) && algorithm->policy->load(&trainer, c->path, error) &&
          (algorithm->policy->evaluate(&trainer, 0, &episode, NULL, error) || error->diverged)));
    trainer_close(&trainer);
    json_decref(config);
    return ok;
}

// As `train --init` does it.
static bool train_from(const Case *c, Error *error) {
    Trainer trainer = {0};
    bool ok = start_training(&trainer, c->setting, c->cpu, error) &&
              trainer.algorithm->policy->load(&trainer, c->path, error) &&
              (train(&trainer, 1, error) || error->diverged);
    trainer_close(&trainer);
    return ok;
}

bool policy_try(const Case *c, Error *error) {
    return (evaluate(c, error) || error->kind == ERROR_INPUT) && train_from(c, error);
}

bool library_examples(Corpus *corpus, Device *cpu, Error *error) {
    // It does not act with the last.
    return write_examples(corpus, false, COUNT_OF(runs) - 1, cpu, error);
}

// The library has nothing but the file to go by.
bool library_try(const Case *c, Error *error) {
    HlError cause = {0};
    HlPolicy *policy = hl_policy_open(c->path, 1, 0, "cpu", 1, &cause);
    if (!policy) return error_set(error, (ErrorKind)cause.kind, "%s", cause.message), false;
    const HlSpaces *spaces = hl_policy_spaces(policy);
    float *zeros = calloc((size_t)hl_observation_size(spaces), sizeof *zeros);
    float actions[HL_MAX_ACTIONS];
    hl_policy_act(policy, zeros, NULL, NULL, false, actions, &cause); // its numbers may overflow
    free(zeros);
    hl_policy_close(policy);
    return true;
}

// Nothing but the checksum guards an environment's state, so the fresh one is put back.
static bool load_but_environments(Trainer *trainer, const char *path, Error *error) {
    const Memory *memory = &trainer->memory;
    const int count = memory->count;
    void **fresh = (void **)calloc((size_t)count, sizeof *fresh);
    if (!fresh) return FAIL_RUNTIME(error, "out of memory");
    for (int i = 0; i < count; i++) {
        const Buffer *b = memory->buffers[i];
        if (b->saved_as &&
            (strstr(b->saved_as, "environments") || strstr(b->saved_as, "games") ||
             strstr(b->saved_as, "positions")) &&
            (fresh[i] = malloc((size_t)b->bytes)))
            memcpy(fresh[i], b->data, (size_t)b->bytes);
    }
    bool ok = checkpoint_load(trainer, &(LoopState){0}, path, error);
    for (int i = 0; i < count; i++) {
        const Buffer *b = memory->buffers[i];
        if (fresh[i]) memcpy(b->data, fresh[i], (size_t)b->bytes);
        free(fresh[i]);
    }
    free((void *)fresh);
    return ok;
}

bool checkpoint_try(const Case *c, Error *error) {
    Trainer trainer = {0};
    bool ok = start_training(&trainer, c->setting, c->cpu, error) &&
              load_but_environments(&trainer, c->path, error);
    const Algorithm *algorithm = trainer.algorithm;
    if (ok)
        ok = (train(&trainer, 1, error) &&
              (!algorithm->policy->save_records ||
               algorithm->policy->save_records(&trainer, ".", true, error))) ||
             error->diverged;
    trainer_close(&trainer);
    return ok;
}

// docs/run-folder.md says where the checksum lies.
void safetensors_repair(Input *input) {
    enum { HEADER_AT = 8, DIGITS_AT = 37, DIGITS = 8, COVERED_FROM = DIGITS_AT + DIGITS };
    if (input->size < COVERED_FROM) return;
    const char *text = input->bytes + HEADER_AT;
    json_error_t end;
    json_t *header = json_loadb(text, input->size - HEADER_AT, JSON_DISABLE_EOF_CHECK, &end);
    if (!header) return;
    json_decref(header);
    uint64_t length = (uint64_t)end.position;
    while (HEADER_AT + length < input->size && text[length] == ' ') length++;
    memcpy(input->bytes, &length, sizeof length);
    char digits[DIGITS + 1];
    snprintf(digits, sizeof digits, "%08x",
             (unsigned)crc32_z(0, (const Bytef *)input->bytes + COVERED_FROM,
                               input->size - COVERED_FROM));
    memcpy(input->bytes + DIGITS_AT, digits, DIGITS);
}
