// Games between two players, many at a time, with random openings and colours alternated.
#ifndef TRAIN_ALPHAZERO_MATCH_H
#define TRAIN_ALPHAZERO_MATCH_H

#include "train/alphazero/scripted_player.h"
#include "train/run/trainer.h"

// The first random stream of matches in training, and of all others. Self-play has those below.
#define ARENA_STREAMS (1LL << 40)
#define MATCH_STREAMS (2LL << 40)

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    const Game *game;
    MatchBatch batch;
    float *observations;
    ScriptedPlayer openers[2];
    AsyncReadback playing[2];
} Match;

typedef struct {
    Player players[2];
    int32_t opening; // plies
    Streams streams; // its tick is that of the first ply
    float *outcomes; // on the device, or NULL; the first player's results are added to it
    // Called with each position of a game, where games are played one by one. May be NULL.
    bool (*watch)(void *context, int64_t game, const Position *position, const float *obs,
                  Error *error);
    void *context;
    Trainer *evaluated; // which may abandon the match, or NULL
} MatchConfig;

// How many pairs of games to play at a time, out of `games` games.
int32_t match_pairs(int64_t games, bool watched, const Device *device);
// The players must be planned for `pairs` games.
void match_plan(Match *match, const Game *game, int32_t pairs, Memory *memory);
bool match_open(Match *match, Queue *queue, Error *error);
void match_close(Match *match, Queue *queue);

// Plays games [first, end), within the planned pairs. It queues plies until one moves no game, and
// checks that one ply late so that the device never waits. A failure is recorded in the queue.
void match_queue(Match *match, const MatchConfig *match_config, int64_t first, int64_t end,
                 Queue *queue);
// Any number of games, whose results for the first player go to the host.
bool match_play(Match *match, const MatchConfig *match_config, int64_t games, Episode *episodes,
                Queue *queue, Error *error);

#endif
