// One instance of the environment whose source precedes this file, with what its caller keeps:
// the time limit, the episode's total, and the position of its random streams.
#ifndef SIM_SLOT_H
#define SIM_SLOT_H

#include "kernels/rl/batch.h"

#ifdef HL_TEAM_LANES
#define WITH_TEAM(team) , team
#else
#define WITH_TEAM(team)
#endif

#ifdef HL_TEAM_PHASES
#define TEAM_PHASES ((uint32_t)(HL_TEAM_PHASES))
#else
#define TEAM_PHASES 0u
#endif

#ifdef HL_BYTE_OBSERVATION
typedef uint8_t Observed;
#else
typedef float Observed;
#endif

typedef struct {
    State state;
    Episode episode;
    uint64_t ticks; // steps of all its episodes
#ifdef HL_PHASES
    HlStep result;
#endif
    float rounding; // what episode.total has lost to it, which Kahan's summation puts back
} Slot;

// A kernel that takes many steps works on its own copy of a small slot, which can stay in
// registers. A large one stays in global memory: its copy would be on the stack, which the driver
// reserves for every thread that the GPU can hold, and would take minutes to compile.
enum { SLOT_IS_SMALL = sizeof(Slot) <= 512 };

#if HL_GPU
template <bool SMALL> struct SlotHolder { typedef Slot Type; };
template <> struct SlotHolder<false> { typedef Slot &Type; };
typedef SlotHolder<SLOT_IS_SMALL>::Type SlotCopyOrReference;
#endif

HL_FN void slot_reset(const Batch *batch, Slot *slot, int64_t env, HlTeam team) {
    HlRng rng = hl_rng(batch->seed, RANDOM_RESET, batch->first + env, slot->ticks);
    reset((const Options *)batch->options, &slot->state, &rng WITH_TEAM(team));
    if (team.lane == 0) {
        slot->episode.total = slot->rounding = 0.0f;
        slot->episode.length = 0;
    }
    hl_sync(team);
}

HL_FN void slot_mask(const Batch *batch, const Slot *slot, float *view, HlTeam team) {
#ifdef HL_ACTION_MASK
    if (team.lane == 0)
        mask((const Options *)batch->options, &slot->state, (uint8_t *)(view + batch->view.mask));
#endif
    (void)batch, (void)slot, (void)view, (void)team;
}

#ifndef SIM_CAMERA
HL_FN void slot_observe(const Batch *batch, const Slot *slot, float *view, HlTeam team) {
    observe((const Options *)batch->options, &slot->state, (Observed *)view WITH_TEAM(team));
    slot_mask(batch, slot, view, team);
}
#endif

#ifdef HL_STATISTICS
#if HL_GPU
template <typename... Names> char (&count_names(Names...))[sizeof...(Names)];
enum { STATISTIC_COUNT = sizeof count_names(HL_STATISTICS) };
#else
static const char *const statistic_names[] = {HL_STATISTICS};
enum { STATISTIC_COUNT = COUNT_OF(statistic_names) };
#endif

HL_FN void slot_add_statistics(const Batch *batch, const Slot *slot, int64_t env) {
    float values[STATISTIC_COUNT];
    for (int32_t i = 0; i < STATISTIC_COUNT; i++) values[i] = hl_bits_float(0x7fc00000u);
    statistics((const Options *)batch->options, &slot->state, values);
    uint64_t stripe = (uint64_t)(batch->first + env) % STATISTIC_STRIPES;
    const int32_t cohort = batch->cohorts ? batch->cohorts[env] : (int32_t)COHORT_CLOSED;
    if (batch->cohorts) batch->cohorts[env] = COHORT_OPEN;
    StatisticSum *sums = batch->statistics + stripe * STATISTIC_COUNT;
    for (int32_t i = 0; i < STATISTIC_COUNT; i++) statistic_add(sums[i].words[cohort], values[i]);
}
#endif

HL_FN Outcome slot_conclude(const Batch *batch, Slot *slot, int64_t env, HlStep result) {
    slot->ticks++;
    const float term = result.reward + slot->rounding, before = slot->episode.total;
    slot->episode.total = before + term;
    slot->rounding = term - (slot->episode.total - before);
    slot->episode.length++;
    bool cut = result.truncated || slot->episode.length == batch->time_limit;
    Outcome outcome = {result.reward,
                       result.terminated ? END_TERMINAL
                       : cut             ? END_TIMEOUT
                                         : END_NONE,
                       slot->episode};
#ifdef HL_STATISTICS
    if ((outcome.end != END_NONE || slot->episode.length == batch->cut_at) && batch->statistics)
        slot_add_statistics(batch, slot, env);
#endif
    (void)env;
    return outcome;
}

#ifdef HL_PHASES
// The last phase leaves the outcome.
HL_FN void slot_phase(const Batch *batch, Slot *slot, int64_t env, int32_t phase,
                      const HlAction *action, Outcome *outcome, HlTeam team) {
    HlRng rng =
        hl_rng(batch->seed, RANDOM_STEP, batch->first + env, slot->ticks * HL_PHASES + phase);
    step((const Options *)batch->options, &slot->state, action, &rng, phase, &slot->result, team);
    hl_sync(team);
    if (team.lane != 0 || phase != HL_PHASES - 1) return;
    *outcome = slot_conclude(batch, slot, env, slot->result);
    slot->result = hl_step(0.0f, false);
}
#else
HL_FN Outcome slot_step(const Batch *batch, Slot *slot, int64_t env, const HlAction *action) {
    HlRng rng = hl_rng(batch->seed, RANDOM_STEP, batch->first + env, slot->ticks);
    return slot_conclude(batch, slot, env,
                         step((const Options *)batch->options, &slot->state, action, &rng));
}
#endif

#endif
