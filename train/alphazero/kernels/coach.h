// AlphaZero's decisions and bookkeeping, which stay on the device.
#ifndef TRAIN_ALPHAZERO_KERNELS_COACH_H
#define TRAIN_ALPHAZERO_KERNELS_COACH_H

#include "kernels/device/rank.h"
#include "kernels/optim/adam.h"
#include "kernels/rl/report.h"
#include "train/alphazero/kernels/loss.h"
#include "train/alphazero/kernels/match_batch.h"

typedef enum {
    COACH_POLICY_LOSS,
    COACH_VALUE_LOSS,
    COACH_ENTROPY,
    COACH_LEARNING_RATE,
    COACH_UPDATES,
    COACH_GAMES,
    COACH_LENGTH,
    COACH_FIRST_WINS,
    COACH_DRAWS,
    COACH_SIMULATIONS,
    COACH_GATE_WINS,
    COACH_GATE_DRAWS,
    COACH_GATE_LOSSES,
    COACH_ACCEPTED,
    COACH_ELO,
    COACH_METRICS
} CoachMetric;

// An iteration's matches: gating, the fixed opponent, and then each past network.
enum { MAX_PAST_NETWORKS = 16, MATCH_GATE = 0, MATCH_OPPONENT, MATCH_PAST };
enum { COACH_MATCHES = MATCH_PAST + MAX_PAST_NETWORKS, COACH_LANES = 256 };

// CoachCounters and CoachStanding are saved in checkpoints.
typedef struct {
    int64_t iterations, ticks, updates;
} CoachCounters;

typedef struct {
    double score;                      // in the latest match against the opponent
    double ratings[MAX_PAST_NETWORKS]; // rating n is at n % past_count; the first weights have 0
} CoachStanding;

// Totals of the current iteration.
typedef struct {
    double terms[ALPHAZERO_TERMS], elo;
    int64_t updates;
    int32_t rejected;
} CoachRound;

typedef struct {
    Rank rank;
    int64_t slots, budget; // self-play slots of all ranks; iterations
    int32_t plies, simulations;
    HlSchedule learning_rate;
    float threshold;              // 0 for no gate
    int32_t interval, past_count; // of ratings
    Adam adam;                    // over the trainable parameters
    int64_t size;                 // floats, with batch norm's statistics; the loss terms follow
    const double *squares;        // for each chunk of the gradient
    CoachCounters *counters;
    CoachStanding *standing;
    CoachRound *round;
    PlayTally *tallies; // [ranks]
    float *outcomes;    // [COACH_MATCHES][MATCH_OUTCOMES]
    uint64_t *fault;
    Report *report;
} Coach;

HL_FN bool coach_rates(const Coach *c, int64_t iterations) {
    return c->interval > 0 && iterations > 0 && iterations % c->interval == 0;
}

// One item each, except coach_decide, which is one team.
DECLARE_KERNEL(coach_begin, Coach)
DECLARE_KERNEL(coach_decide, Coach) // Adam's step; it also moves the running statistics
DECLARE_KERNEL(coach_gate, Coach)
DECLARE_KERNEL(coach_rate, Coach)
DECLARE_KERNEL(coach_publish_fault, Coach) // puts this rank's fault in its tally
DECLARE_KERNEL(coach_report, Coach)

// An item for each float.
typedef struct {
    float *to;
    const float *from;
    const int32_t *condition; // or NULL
} WeightsCopy;

DECLARE_KERNEL(weights_copy, WeightsCopy)

#endif
