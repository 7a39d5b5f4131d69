// Plays a population's trials, in the quickest form that the brain and the environment allow.
#ifndef TRAIN_ES_PLAYER_H
#define TRAIN_ES_PLAYER_H

#include "kernels/device/graph.h"
#include "kernels/evolve/lockstep.h"
#include "train/es/blueprint.h"
#include "train/trainer.h"

typedef enum {
    PLAY_RESIDENT, // a team for each episode
    PLAY_SHARED,   // a lane for each episode, and one network for them all
    PLAY_LOCKSTEP  // a batch of environments that step together
} PlayForm;

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    Trials trials; // the owner sets the population, the runs, the rules and which to play
    const Blueprint *blueprint;
    PlayForm form;
    Sim sim;
    Grid grid;
    ResidentEpisodes resident;
    Lockstep lockstep;
    Graph steps;
    Mailbox tallies[2];
} Player;

// Why a population like this one must play in lockstep, or NULL.
const char *player_obstacle(const Trainer *trainer, const Blueprint *blueprint,
                            const Trials *trials);
// A share of the population must start at a multiple of this many members.
int32_t player_granule(const Trainer *trainer, const Blueprint *blueprint,
                       const Population *population);
// Follows the trainer's path and precision. With `draws`, there is one seat and a picture of it.
void player_plan(Player *player, Trainer *trainer, const Blueprint *blueprint, bool draws);
// Declares the brains of so many seats in lockstep, and gives the grid in which they think.
Grid player_plan_seats(Lockstep *lockstep, const Trials *trials, int64_t seats,
                       const Device *device, Memory *memory);
// After the plan is committed and the population is complete.
bool player_open(Player *player, Queue *queue, Error *error);
void player_close(Player *player, Queue *queue);

// The first only queues work. The second finishes what needs the host's watch, which only lockstep
// does. The results are then queued to be in trials.episodes.
void player_begin(const Player *player, Queue *queue);
void player_finish(Player *player, Trainer *trainer);

// Plays the trials one after another, and shows every state.
bool player_show(Player *player, Queue *queue, const Watcher *watcher, Error *error);

#endif
