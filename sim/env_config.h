// Environments by name, and their options.
#ifndef SIM_ENV_CONFIG_H
#define SIM_ENV_CONFIG_H

#include "base/text.h"
#include "kernels/device/memory.h"
#include "sim/jit/trust.h"
#include "sim/preprocess/preprocess.h"
#include "sim/preprocess/stacking.h"

// A file that an option names, as it was read.
typedef struct {
    const char *key; // NULL where the bytes came from no file
    char *bytes;
    size_t size;
    const char *copy;   // its name in a run's folder; NULL for KEY.bin
    ShortText identity; // words that follow from its contents; empty for its size and checksum
} EnvFile;

// An environment with its options resolved. It starts as zeros, and must not move.
typedef struct {
    struct UserEnvironment *user; // NULL for a built-in one
    const Registration *registration;
    const Environment *environment;
    void *options; // on the host
    json_t *resolved;
    HlSpec spec;
    ObsLayout obs;
    Preprocessing *preprocessing; // of bytes; NULL if there is none
    StackShape stack;             // of floats
    Environment stacked;          // which `environment` is, where there is such a stack
    bool outline;                 // set by a caller that wants only the spaces, and no file read
    bool examined; // set before planning by a caller that only looks at the episodes that it asked
                   // for
    bool keeps_ledger; // the same, by one that plays an episode at a time and wants its backtest
    Error warning;     // for the user, unless its kind is ERROR_NONE

    // Where the registration has a family.
    Registration alias; // under the id that was given
    ShortText id;
    json_t *implied;     // options that the id stands for
    json_t *usual_steps; // the defaults of `preprocess`
    EnvFile file;        // its bytes are the task's
    int32_t per_warp;    // as in Preprocessing
    int64_t
        earliest_cut; // the fewest steps before it truncates an episode itself; 0 if it never does
} EnvConfig;

struct VecEnv;

// The host's part of a built-in environment that has many ids, or reads files.
typedef struct EnvHostHooks {
    // The options that one of its other ids stands for, or NULL if it is none of them. Both may be
    // NULL.
    json_t *(*id_options)(const char *id, ShortText *spelling);
    json_t *(*ids)(void);
    // Completes the options, before `describe`.
    bool (*open)(EnvConfig *env_config, const char *prefix, bool preprocesses, Error *error);
    bool preprocesses;   // it has usual steps, and takes them unless it is told otherwise
    bool scores_sampled; // its policies are by custom scored with drawn actions
    bool clips_rewards;  // by custom, for IMPALA
    bool backtests; // it is a market, whose policies are never scored with drawn actions unasked
    // For one that keeps data on the device; both may be NULL. The first declares its buffers. Once
    // they are there, the second fills them, and amends the batch and the device's copy of the
    // options.
    void (*plan)(struct VecEnv *vec_env, Memory *memory);
    void (*upload)(struct VecEnv *vec_env, void *options, Queue *queue);
} EnvHostHooks;

static inline bool env_backtests(const EnvConfig *env_config) {
    return env_config->registration->hooks && env_config->registration->hooks->backtests;
}

static inline bool env_is_game(const EnvConfig *env_config) {
    return env_config->environment->game.apply_move != NULL;
}

// Letter case does not matter, and a family's ids give its registration. NULL if there is none.
const Registration *env_find(const char *id);
// The ids that are spelt like this one are offered to it. Release the result after the suggestion.
json_t *env_suggest(Suggestion *suggestion);
// For a name that is not known. The first fails if it is one of another program, and says so. The
// second always fails.
bool env_check_name(const char *id, Error *error);
bool env_refuse_name(const char *id, Error *error);
// Whether the id is a registered one, or else the path of a C file.
bool env_is_known(const char *id);
// The options that every environment takes besides its own.
extern const HlOption env_common_options[];
// Those that it takes for having images, or other bytes. There may be none.
const HlOption *env_preprocess_option(const Environment *environment);
const HlOption *env_preprocess_steps(const Environment *environment); // inside that one

// Finds the environment, and resolves nothing. A C file is compiled.
bool env_config_load(EnvConfig *env_config, const char *id, Error *error);
// `given` is env_kwargs, or NULL. Messages put `prefix` before its keys.
bool env_config_open(EnvConfig *env_config, const char *id, const json_t *given, const char *prefix,
                     Error *error);
void env_config_close(EnvConfig *env_config);

// Before one of the environment's kernels is first launched or recorded. vec_env_open does it for
// those that a batch needs.
bool env_prepare(const EnvConfig *env_config, Device *device, const Kernel *kernel, Error *error);
// Puts the stack that this kernel needs into a GPU's plan. NULL stands for those of a batch.
bool env_plan_stack(const EnvConfig *env_config, const Device *device, const Kernel *kernel,
                    Memory *memory, Error *error);

// These three change `env` and `env_kwargs` in a configuration where they name files.
// Paths that lead to a file from this folder are made to start with it.
void env_anchor(json_t *config, const char *folder);
// Files are replaced by words that follow from their contents.
void env_identify(const EnvConfig *env_config, json_t *config);
bool env_same_code(const EnvConfig *a, const EnvConfig *b);
// Files are replaced by their copies in a run's folder, which are made if `copies`.
bool env_keep_files(const EnvConfig *env_config, const char *folder, bool copies, json_t *config,
                    Error *error);
// For a configuration from a saved folder, once it is anchored: see trust.h.
bool env_check_trust(const json_t *config, Error *error);

// Where this user's copies came from is remembered outside the folder, so that it names no path.
void env_remember_originals(const EnvConfig *env_config);
// Fills `notice` if the task has a copy whose original has changed since it was made.
void env_compare_originals(const EnvConfig *env_config, Error *notice);

static inline int32_t env_frame_stack(const EnvConfig *env_config) {
    return env_config->preprocessing ? env_config->preprocessing->wrapping.preprocess.frame_stack
                                     : 1;
}
// Counting every repeat of an action.
static inline int32_t env_frames_per_step(const EnvConfig *env_config) {
    return MAX(env_config->spec.frames_per_step, 1) *
           (env_config->preprocessing ? env_config->preprocessing->wrapping.preprocess.frame_skip
                                      : 1);
}
// An environment that has timed out surely does not do so again within so many steps.
int64_t env_steps_between_cuts(const EnvConfig *env_config);

// The spaces, in Gymnasium's terms.
json_t *env_observation_space(const EnvConfig *env_config);
json_t *env_action_space(const EnvConfig *env_config);

enum { STATISTIC_NAME_BYTES = 40 };

#endif
