// Settings as files, as KEY=VALUE and as Python's dicts, taken as far as `train --dry-run` goes.
#include <stdlib.h>
#include <unistd.h>

#include "base/config.h"
#include "tests/fuzz/targets.h"
#include "train/config/settings.h"
#include "train/run/trainer.h"

enum { MOST_ASSIGNMENTS = 64 };

static const TextExample files[] = {
    {NULL,
     "env: Pendulum-v1\nenv_kwargs: {g: 9.81, max_episode_steps: 50}\nn_timesteps: !!float 5e5\n"
     "n_envs: 4\nn_steps: 32\nn_minibatches: 2\nn_epochs: 3\nlearning_rate: lin_0.002\n"
     "clip_range_vf: 0.5\ntarget_kl: 0.1\nuse_sde: yes\nsde_sample_freq: 4\neval_freq: 1000\n"
     "normalize: {norm_reward: false, clip_obs: 5}\nstats_window_size: 10\nseed: 0x10\n"
     "policy_kwargs:\n  net_arch:\n    pi: &widths [32, 16]\n    vf: *widths\n"
     "  activation_fn: ReLU # a comment\n"},

    {NULL, "CartPole-v1:\n  <<: &shared {n_envs: 8, n_steps: 32}\n  batch_size: 64\n"
           "  policy: 'MlpLstmPolicy'\n  normalize: \"{'norm_obs': True}\"\n"
           "  policy_kwargs: \"dict(lstm_hidden_size=8, n_lstm_layers=2,\n    net_arch=[4])\"\n"},

    {NULL, "env: heist\nenv_kwargs:\n  distribution_mode: easy\n  num_levels: 5\n  start_level: 2\n"
           "policy: CnnPolicy\nn_steps: 8\nbatch_size: 8\nframe_stack: 2\nenv_wrapper:\n"
           "  - stable_baselines3.common.atari_wrappers.MaxAndSkipEnv: {skip: 2}\n"
           "  - WarpFrame: {width: 40, height: 48}\n"
           "policy_kwargs: {features_extractor_kwargs: {features_dim: 16}}\n"},

    {NULL, "env: market\nenv_kwargs:\n  reward_func: omega\n  forecast_len: 3\n  reward_window: 8\n"
           "  series: walk\n  split: train\n  slippage: 0.01\nn_envs: 2\neval_freq: 100\n"},

    {NULL,
     "{\"environment\": \"procgen:procgen-heist-v0\", \"random_seed\": 3,\n"
     "\"number_generations\": 5,\n"
     "\"optimizer\": {\"type\": \"MU_ES\", \"mu\": 2, \"lambda_\": 4, \"tournsize\": 2,\n"
     "  \"extra_from_hof\": 1, \"hof_size\": 3, \"strategy_parameter_per_gene\": true},\n"
     "\"episode_runner\": {\"number_fitness_runs\": 2, \"max_steps_per_run\": 10,\n"
     "  \"environment_attributes\": {\"type\": \"ProcGenAttr\", \"screen_size\": 16}},\n"
     "\"brain\": {\"type\": \"CNN_CTRNN\",\n"
     "  \"cnn_conf\": {\"type\": \"CNN\", \"conv_size1\": 3, \"conv_feat1\": 2, \"maxp_size1\": "
     "2,\n"
     "    \"maxp_stride1\": 2, \"conv_size2\": 2, \"conv_stride2\": 1, \"maxp_size2\": 1},\n"
     "  \"ctrnn_conf\": {\"number_neurons\": 4, \"v_mask\": \"logarithmic\", \"v_mask_param\": 2,\n"
     "    \"w_mask\": \"random\", \"w_mask_param\": 0.5, \"t_mask\": \"learned\",\n"
     "    \"t_mask_param\": 50, \"optimize_state_boundaries\": \"per_neuron\"}}}\n"},

    {NULL,
     "algo: es\nenv: Acrobot-v1\noptimizer: {type: CMA_ES, population_size: 8, mu: 2, sigma: 1}\n"
     "brain:\n  type: ConcatenatedBrain_LSTM\n"
     "  feed_forward_front: {type: FeedForward_NumPy, hidden_layers: [[4, 3]]}\n"
     "  lstm: {type: LSTM_NumPy, lstm_num_layers: 2}\n  feed_forward_back: {hidden_layers: [2]}\n"},

    {NULL,
     "algo: es\nenv: quadrotor\noptimizer:\n  type: OPENAI_ES\n  population_size: 16\n  rank: 1\n"
     "brain:\n  type: FeedForward\n  hidden_layers: [8, 8]\n  normalize_input: true\n"},

    {NULL, "level_name: rooms_keys_doors_puzzle\nwidth: 32\nheight: 24\nnum_action_repeats: 2\n"
           "num_actors: 6\nbatch_size: 4\nunroll_length: 5\nnetwork: shallow\ncore_size: 16\n"
           "total_environment_frames: 1e4\nmomentum: 0.5\ntask: -1\ntest_num_episodes: 2\n"},

    {NULL, "env: market\nenv_kwargs:\n  csv: bars.csv\n  columns: date,time,close,-,volume\n"
           "  date_format: '%d/%m/%Y %H:%M'\n  decimal: point\n  forecast_len: 1\n"},

    {NULL, "env: atari\nenv_kwargs:\n  rom: catch.bin\n  score_addresses: [0x80, 129]\n"
           "  lives_address: 0x81\n  frameskip: [2, 5]\n  obs_type: ram\n  consoles_per_warp: 2\n"
           "  max_num_frames_per_episode: 100\n  preprocess: {noop_max: 2, frame_stack: 2}\n"},

    {NULL, "algo: impala\nenv: breakout\nnum_actors: 3\nlayer_norm: true\neval_freq: 100\n"},
    {NULL, "env: connect4\nmcts: gumbel\nnum_blocks: 2\nnum_channels: 8\nopponent: minimax:3\n"}};

// A source, and what is typed after it.
static const TextExample commands[] = {
    {"cartpole",
     "n_envs=4\nn_minibatches=2\npolicy_kwargs.net_arch=[8, 8]\nlearning_rate=lin_1e-3\n"
     "normalize.clip_obs=5\nenv_kwargs.max_episode_steps=20\n"},
    {"heist", "policy=CnnLstmPolicy\nn_steps=4\nbatch_size=4\n"
              "policy_kwargs=dict(features_extractor_class=ImpalaCNN)\n"
              "policy_kwargs.lstm_hidden_size=8\nenv_kwargs.preprocess={grayscale: true}\n"
              "env_kwargs.preprocess.frame_stack=3\nenv_kwargs.preprocess.screen_size=32\n"
              "env_kwargs.preprocess.noop_max=3\nenv_kwargs.preprocess.frame_skip=2\n"},
    {"cartpole-cma-es", "optimizer.diagonal=true\nbrain.number_neurons=3\nrandom_seed=4\n"
                        "episode_runner={max_steps_per_run: 9}\nenvironment=MountainCar-v0\n"},
    {"impala", "level_name=seekavoid_arena_01\nwidth=40\nenv_kwargs.height=30\nnum_actors=2\n"
               "reward_clipping=soft_asymmetric\ncore_size=8\n"}};

// A key of Pendulum's settings, and the string under it.
static const TextExample dicts[] = {
    {"policy_kwargs", "dict(activation_fn=nn.ReLU, net_arch=dict(pi=[64, 64], vf=(256,)),\n"
                      "     log_std_init=-2.5e0, ortho_init=False,\n)"},
    {"policy_kwargs", "{'net_arch': [dict(pi=[8], vf=[])], \"optimizer_kwargs\": {'eps': 1e-5}}"},
    {"normalize", "{'norm_obs': True, 'clip_reward': 10., 'gamma': None}"},
    {"env_kwargs", "dict(g=+9.81, max_episode_steps=100)"}};

static void add_names(Corpus *corpus, const HlOption *rows) {
    for (; rows->name; rows++) corpus_add_words(corpus, &rows->name, 1);
}

void corpus_add_keys(Corpus *corpus) {
    static const char *const words[] = {"&a ",   "*a",  "<<: ", "!!str ", "!!int ", "? ",   "- ",
                                        "---\n", "|\n", "~",    "dict(",  "None",   "lin_", "ppo"};
    corpus_add_words(corpus, words, COUNT_OF(words));
    add_names(corpus, run_options);
    for (const Algorithm *const *each = algorithms; *each; each++) {
        add_names(corpus, (*each)->config->options);
        for (const struct NestedOptions *nested = (*each)->config->nested; nested && nested->key;
             nested++)
            add_names(corpus, nested->options);
    }
}

// A run's config.json must give the same run again.
static bool check_resolved(const json_t *config, Error *error) {
    char *text = json_dumps(config, JSON_FORMAT), *again = NULL;
    json_t *saved = text ? config_parse(text, strlen(text), "config.json", error) : NULL;
    Trainer trainer = {0};
    bool ok = saved && trainer_configure(&trainer, saved, error) &&
              (again = json_dumps(trainer.config, JSON_FORMAT)) &&
              (strcmp(text, again) == 0 || FAIL_RUNTIME(error, "they became %s", again));
    trainer_close(&trainer);
    json_decref(saved);
    free(text);
    free(again);
    if (!ok) error->kind = ERROR_RUNTIME;
    return ok || FAIL_WITHIN(error, "its resolved settings do not resolve to themselves");
}

// Releases `given`, which may be NULL after a failure.
static bool plan(json_t *given, Device *cpu, Error *error) {
    Trainer trainer = {0};
    bool ok =
        given && trainer_configure(&trainer, given, error) &&
        check_resolved(trainer.config, error) &&
        trainer_plan(&trainer, cpu,
                     (TrainerMode){.trains = true, .episodes = trainer.options.n_eval_episodes},
                     error);
    trainer_close(&trainer);
    json_decref(given);
    return ok;
}

// The files that two of the examples name.
static bool write_named_files(Error *error) {
    Replacement bars;
    if (!replacement_open(&bars, "bars.csv", error)) return false;
    for (int i = 0; i < 96; i++)
        fprintf(bars.stream, "%d/02/2024,%02d:00,%d.5,x,7\n", 1 + i / 24, i % 24, 100 + i % 7);
    return replacement_finish(&bars, false, error) &&
           (symlink(CARTRIDGE_FOLDER "/catch.bin", "catch.bin") == 0 ||
            FAIL_RUNTIME(error, "cannot link the cartridge"));
}

bool config_examples(Corpus *corpus, Device *cpu, Error *error) {
    (void)cpu;
    corpus_add_keys(corpus);
    return write_named_files(error) && corpus_add_texts(corpus, files, COUNT_OF(files), error);
}

bool config_try(const Case *c, Error *error) {
    return plan(settings_load(c->path, (Assignments){0}, error), c->cpu, error);
}

bool assignments_examples(Corpus *corpus, Device *cpu, Error *error) {
    (void)cpu;
    corpus_add_keys(corpus);
    return corpus_add_texts(corpus, commands, COUNT_OF(commands), error);
}

// A line is an argument.
bool assignments_try(const Case *c, Error *error) {
    size_t size;
    char *text = file_read(c->path, INPUT_BYTES, &size, error), *rest = text;
    const char *items[MOST_ASSIGNMENTS];
    int count = 0;
    for (char *line; count < MOST_ASSIGNMENTS && (line = strsep(&rest, "\n"));)
        if (*line) items[count++] = line;
    bool ok =
        text && plan(settings_load(c->setting, (Assignments){items, count}, error), c->cpu, error);
    free(text);
    return ok;
}

bool python_examples(Corpus *corpus, Device *cpu, Error *error) {
    (void)cpu;
    corpus_add_keys(corpus);
    return corpus_add_texts(corpus, dicts, COUNT_OF(dicts), error);
}

bool python_try(const Case *c, Error *error) {
    size_t size;
    char *text = file_read(c->path, INPUT_BYTES, &size, error);
    bool ok = text && plan(json_pack("{s:s, s:o}", "env", "Pendulum-v1", c->setting,
                                     text_json_string(text)),
                           c->cpu, error);
    free(text);
    return ok;
}
