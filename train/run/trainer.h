// An algorithm, an environment and a device put together from a configuration.
//
//   trainer_configure   checks and resolves the settings
//   trainer_plan        declares every buffer and allocates none
//   trainer_start       allocates, initialises and records the graphs
#ifndef TRAIN_RUN_TRAINER_H
#define TRAIN_RUN_TRAINER_H

#include <signal.h>

#include "kernels/device/blas.h"
#include "kernels/rl/report.h"
#include "multi_gpu/collectives.h"
#include "sim/vec_env.h"

typedef enum { PATH_AUTO, PATH_FUSED, PATH_GENERAL } PathChoice;
typedef enum { PRECISION_AUTO, PRECISION_FP32, PRECISION_BF16 } PrecisionChoice;

// The settings that every algorithm takes. Those that are null are 0 or NaN.
typedef struct {
    int64_t seed, stop_after, eval_freq, log_interval;
    double checkpoint_seconds, max_seconds, target_return, collective_timeout;
    int32_t n_eval_episodes, verbose, path, precision;
    bool graphs;
} RunOptions;

extern const HlOption run_options[];

// Of settings that are not resolved yet; the default if they give no good one.
double trainer_timeout(const json_t *given);

// What a trainer is planned for.
typedef struct {
    bool trains;
    int64_t episodes; // of an evaluation; 0 for none
    bool stochastic;  // evaluations draw their actions
    bool draws;       // they can be watched
    bool colocated;   // with other runs on the device
    bool profiles;    // its phases are timed
    Ranks *ranks;     // that share the training, or NULL. Each plays a whole evaluation.
} TrainerMode;

// Is shown every state of an evaluation, one episode after another.
typedef struct {
    bool (*show)(void *context, const uint8_t *pixels, Error *error);
    void *context;
} FrameSink;

// Draws the first environment, and shows it.
bool frame_sink_show(const FrameSink *frame_sink, const VecEnv *vec_env, Queue *queue,
                     Error *error);

typedef struct Trainer Trainer;

// Where episodes have no limit, one that is scored is cut at this length.
enum { LONGEST_SCORED_EPISODE = 1000000 };

// When an evaluation gives up. With zeros it never does.
typedef struct {
    const volatile sig_atomic_t *interrupted; // may be NULL
    double earliest, deadline;                // on the clock
    bool reached;                             // so its episodes are not valid
} EvaluationLimit;

typedef struct {
    const char *name, *summary;
    size_t state_size; // Trainer.state starts as this many zeros
    const HlOption *options;
    // Option tables inside other options, for `hotloop list`. Ends with zeros.
    const struct NestedOptions {
        const char *key;
        const HlOption *options;
        const char *type; // under which alone they apply, or NULL
    } * nested;
    const char *budget_key;
    // Whether its evaluations draw their actions, unless they are told otherwise.
    enum { SAMPLING_BY_CUSTOM, SAMPLING_ALWAYS, SAMPLING_NEVER } sampling;
    // These two may be NULL, and otherwise end with NULL.
    const char *const *signature_keys; // keys that choose the algorithm where there is no `algo`
    const char *const *table; // headings under which its first metrics are printed as it trains
    // The settings that bear on simulation, inference, the fused kernel, learning and collectives.
    const char *advice[PHASES];

    // Is told of each KEY=VALUE before it applies, and may remove settings that it replaces. May be
    // NULL.
    void (*before_override)(json_t *config, const char *key);
    // Rewrites keys that another program's files have. May be NULL.
    bool (*translate)(Trainer *, json_t *given, Error *);
    // Resolves `given`, with the help of trainer_resolve, and sets the budget and iteration_steps.
    bool (*configure)(Trainer *, json_t *given, Error *);
    // Changes a resolved configuration so that each of so many ranks has the work that it gave one.
    void (*scale_for_ranks)(json_t *config, int ranks);
    bool (*plan)(Trainer *, Error *);
    bool (*start)(Trainer *, Error *);
    void (*close)(Trainer *);

    // Before a run's first step, with whether its weights came from a file. May be NULL.
    bool (*begin)(Trainer *, bool loaded, Error *);
    // Each queues its work and leaves Trainer.report up to date.
    void (*iterate)(Trainer *);
    void (*refresh)(Trainer *); // after the start, or after loading a checkpoint
    // Refuses a loaded checkpoint that no run of up to so many steps leaves. May be NULL.
    bool (*check_state)(Trainer *, int64_t most_steps, Error *);
    // Always false: it fills the error from a report with a fault.
    bool (*describe_fault)(const Trainer *, const Report *, Error *);

    bool (*evaluate)(Trainer *, uint64_t seed, Episode *episodes, const FrameSink *, Error *);
    // The same with drawn actions, in memory of its own, for a run whose episodes have left it no
    // mean return. May be NULL.
    bool (*evaluate_once)(Trainer *, uint64_t seed, Episode *episodes, int64_t count, Error *);
    bool (*save_policy)(Trainer *, const char *path, Error *);
    // Files of its own, and the best policy if `chooses_best`. May be NULL.
    bool (*save_records)(Trainer *, const char *folder, bool chooses_best, Error *);
    bool (*load_policy)(Trainer *, const char *path, Error *);
    // Changes a configuration so that the policy in this file fits it.
    bool (*config_from_policy)(json_t *config, const char *path, Error *);
} Algorithm;

// Ends with NULL.
extern const Algorithm *const algorithms[];

// The one that `algo` names. Without that key it is the one whose telltales are there, or else
// AlphaZero for a game and PPO for the rest.
const Algorithm *algorithm_of(const json_t *config, Error *error);

// It starts as zeros, must not move, and can be closed at any stage.
struct Trainer {
    const Algorithm *algorithm;
    void *state;
    json_t *config; // resolved
    RunOptions options;
    EnvConfig env_config;
    // Both are over all ranks. Where iterations differ in their steps, iteration_steps is 0 and the
    // budget counts iterations.
    int64_t budget, iteration_steps;
    int64_t checkpoint_interval; // in iterations; 0 where only the clock decides
    bool picked_seed;            // at random, so a run that goes on keeps its own instead

    TrainerMode mode;
    Rank rank;
    Queue queue;
    Memory memory;
    Blas blas;
    Report *report; // on the device
    bool fused, bf16;
    bool multirun;   // in company, its iteration goes on a tape: it is the same kernels every time
    bool needs_blas; // it needs `blas`
    const char *fallback_reason; // why the path is not the fused one; NULL if it is, or by choice
    const char *convolutions; // what runs those of training, once started; NULL if there are none
    const Kernel *episode_kernel; // the environment's that plays whole episodes, or NULL
    int64_t parameters;
    int32_t cut_length; // LONGEST_SCORED_EPISODE where that applies, or 0
    EvaluationLimit limit;
    const char *metrics[REPORT_METRICS]; // the names of a report's; NULL where there is none
    Statistics statistics;               // the environment's
    char statistic_names[HL_MAX_STATISTICS][sizeof "env/" + STATISTIC_NAME_BYTES];
};

bool trainer_configure(Trainer *trainer, const json_t *given, Error *error);
bool trainer_plan(Trainer *trainer, Device *device, TrainerMode mode, Error *error);
bool trainer_start(Trainer *trainer, Error *error);
void trainer_close(Trainer *trainer);

// Waits for the queue. A fault is a failure.
bool trainer_read_report(Trainer *trainer, Report *report, Error *error);

// An evaluation asks this between its steps, and returns at once if it is true.
bool trainer_abandons(Trainer *trainer);

// How many of these episodes were cut for having no limit.
int64_t trainer_count_cuts(const Trainer *trainer, const Episode *episodes, int64_t count);
Error trainer_describe_cuts(int64_t count);

// Whether evaluations draw their actions, unless they are told otherwise.
bool trainer_scores_sampled(const Trainer *trainer);

// The share of the budget, up to 1.
static inline double trainer_spent(const Trainer *t, const Report *report) {
    int64_t spent = t->iteration_steps ? report->steps : report->iterations;
    return spent < t->budget ? (double)spent / (double)t->budget : 1;
}

static inline const char *trainer_path(const Trainer *t) { return t->fused ? "fused" : "general"; }
static inline const char *trainer_precision(const Trainer *t) { return t->bf16 ? "bf16" : "fp32"; }

// For algorithms. The first fills options, config and task; the last, fused, bf16 and obstacle.
bool trainer_resolve(Trainer *trainer, const json_t *given, void *algorithm_options, Error *error);
bool trainer_allows_bf16(const Trainer *trainer);
bool trainer_check_share(const char *key, int64_t total, int32_t ranks, Error *error);
// For a queue of the algorithm's own. trainer_start does it for the trainer's.
bool trainer_open_blas(const Trainer *trainer, Blas *blas, Queue *queue, Error *error);
bool trainer_choose_path(Trainer *trainer, const char *fallback_reason, Error *error);

// trainer_plan calls it.
void trainer_plan_statistics(Trainer *trainer);
// For so many environments of this rank, whose episodes outlast iterations.
void trainer_plan_cohorts(Trainer *trainer, int64_t envs);
// Makes a batch add to the run's statistics. An iteration ends by gathering the second, and by
// queueing the third.
void trainer_collect_statistics(const Trainer *trainer, EnvBatch *batch);
Gathered statistics_gathered(const Statistics *statistics);
void statistics_report(const Statistics *statistics, Queue *queue);
// Calls `play`, whose episodes then count for nothing. It waits for the queue.
bool trainer_play_uncounted(Trainer *trainer, void (*play)(Trainer *), Error *error);

typedef struct {
    double mean_return, std_return, mean_length;
} Score;

Score score_episodes(const Episode *episodes, int64_t count);

#endif
