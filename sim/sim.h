// A batch of environments on a device: the one interface through which algorithms step them.
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include "base/options.h"
#include "kernels/device/memory.h"
#include "sim/environment.h"

// An environment with its options resolved. It starts as zeros.
typedef struct {
    struct UserEnvironment *user; // NULL for a built-in one
    const Registration *registration;
    const Environment *environment;
    void *options; // on the host
    json_t *resolved;
    HlSpec spec;
    ViewLayout view;
} Task;

// Letter case does not matter. NULL if there is none.
const Registration *task_find(const char *id);
// Whether the id is a registered one, or else the path of a C file.
bool task_is_known(const char *id);
// The options that every environment takes besides its own.
extern const HlOption task_common_options[];

// Sets only the first three fields. A C file is compiled.
bool task_load(Task *task, const char *id, Error *error);
// `given` is env_kwargs, or NULL. Messages put `prefix` before its keys.
bool task_open(Task *task, const char *id, const json_t *given, const char *prefix, Error *error);
void task_close(Task *task);

// Before one of the environment's kernels is first launched or recorded. sim_open does it for those
// that a batch needs.
bool task_prepare(const Task *task, const Device *device, const Kernel *kernel, Error *error);

// These three change `env` and `env_kwargs` in a configuration where they name files.
// Paths that lead to a file from this folder are made to start with it.
void task_anchor(json_t *config, const char *folder);
// Files are replaced by words that follow from their contents.
void task_identify(const Task *task, json_t *config);
// Files are replaced by their copies in a run's folder, which are made if `copies`.
#define TASK_FOLDER "environment"
bool task_keep_files(const Task *task, const char *folder, bool copies, json_t *config,
                     Error *error);

// The spaces, in Gymnasium's terms.
json_t *task_observation_space(const Task *task);
json_t *task_action_space(const Task *task);

enum { SIM_MAX_TABLES = 8, STATISTIC_NAME_BYTES = 40 };

typedef struct {
    const Task *task;
    Batch batch;
    uint8_t *options; // on the device, as are the rest
    float *tables[SIM_MAX_TABLES];
    uint8_t *picture; // [height][width][3], if it was planned
} Sim;

// Returns the buffer of the environments' state, which a trainer saves.
Buffer *sim_plan(Sim *sim, const Task *task, int64_t count, Memory *memory);
void sim_plan_picture(Sim *sim, Memory *memory);
// After the plan is committed.
bool sim_open(Sim *sim, Queue *queue, Error *error);

// Starts environments first, first + 1, ... of a seed afresh, and leaves their views.
void sim_start(Sim *sim, Queue *queue, uint64_t seed, int64_t first);
// Starts those whose origins say so.
void sim_start_seats(const Sim *sim, Queue *queue);
void sim_observe(const Sim *sim, Queue *queue);
// Plays batch.actions, and leaves outcomes and views. The view after an ending is the final one.
void sim_step(const Sim *sim, Queue *queue);
// Resets the environments that have just ended, and leaves their new views.
void sim_restart(const Sim *sim, Queue *queue);
// Draws the first environment into `picture`.
void sim_draw(const Sim *sim, Queue *queue);

#endif
