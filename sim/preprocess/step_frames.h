// The wrappers that decide which frames are played, nested as Stable-Baselines3's AtariWrapper
// nests them: sticky actions, no-op starts, frame skipping, lives as episodes, fire on reset,
// clipping.
//
// Every lane follows the same moves, with its own copy of one random stream. All frames go through
// one call site of the environment's step, so that a kernel holds one inlined copy of it.
#ifndef SIM_PREPROCESS_STEP_FRAMES_H
#define SIM_PREPROCESS_STEP_FRAMES_H

#include "sim/preprocess/wrapped.h"

// The values of MOVE_REST, MOVE_FIRE and MOVE_UP are also the actions that they hold.
typedef enum { MOVE_REST, MOVE_FIRE, MOVE_UP, MOVE_NOOP, MOVE_AGENT, MOVE_NONE } Move;

// The moves that are still to come, in this order.
typedef struct {
    bool resets;
    int32_t noops;
    bool rests;
    int32_t next; // a Move
} FramePlan;

HL_FN int32_t wrapped_lives(const Wrapped *w) {
#ifdef HL_LIVES
    return HL_LIVES((&w->instance.state));
#else
    (void)w;
    return 0;
#endif
}

HL_FN void play_reset(const Wrapping *a, const EnvBatch *batch, Wrapped *w, int64_t env,
                      HlTeam team) {
    hl_sync(team);
    instance_reset(batch, &w->instance, env, team);
    HL_EACH (team, j, batch->components) w->chosen[j].choice = w->played[j].choice = 0;
    if (team.lane == 0) w->steps = w->over = w->pooled = 0;
    wrapped_capture(a, w, 1, team);
    hl_sync(team);
}

HL_FN StepResult play_frame(const EnvBatch *batch, Wrapped *w, int64_t env, HlTeam team) {
#ifdef HL_PHASES
    for (int32_t phase = 0; phase < HL_PHASES; phase++) {
        bool on_team = TEAM_PHASES >> phase & 1;
        if (on_team || team.lane == 0)
            instance_phase(batch, &w->instance, env, phase, w->played, &w->outcome,
                           on_team ? team : hl_alone());
        hl_sync(team);
    }
#else
    if (team.lane == 0) w->outcome = instance_step(batch, &w->instance, env, w->played);
    hl_sync(team);
#endif
    return w->outcome;
}

// Holds one move for frame_skip frames. If the game ends early, pooled raw frames are not updated.
HL_FN StepResult play_move(const Wrapping *a, const EnvBatch *batch, Wrapped *w, int64_t env,
                           int32_t move, bool seen, HlRng *rng, HlTeam team) {
    const Preprocess *p = &a->preprocess;
    int32_t left = move == MOVE_NOOP ? 1 : p->frame_skip;
    bool pools = p->max_pool && left > 1;
    bool late = p->stickprob > 0.0f && hl_rng_unit(rng) < p->stickprob && w->steps > 0;
    StepResult outcome = {0.0f, DONE_NONE, {0.0f, 0}};
    NO_UNROLL
    for (; left > 0 && outcome.done == DONE_NONE; left--, late = false) {
        bool sticks =
            p->action_repeat_probability > 0.0f && hl_rng_unit(rng) < p->action_repeat_probability;
        bool cut = !pools && w->instance.episode.length + 1 == batch->time_limit;
        int32_t raw_frame = !seen ? -1 : cut ? 1 : left <= 1 + pools ? 2 - left : -1;
        HL_EACH (team, j, batch->components) {
            if (!late && move == MOVE_AGENT)
                w->chosen[j] = batch->actions[env * batch->components + j];
            else if (!late) w->chosen[j].choice = move == MOVE_NOOP ? 0 : move;
            if (!sticks) w->played[j] = w->chosen[j];
        }
        if (team.lane == 0) {
            w->pooled = pools;
            wrapped_aim(a, w, raw_frame, seen && !pools);
        }
        hl_sync(team);
        float earlier = outcome.reward;
        outcome = play_frame(batch, w, env, team);
        outcome.reward += earlier;
        if (seen && !pools && outcome.done != DONE_NONE) raw_frame = 1;
        if (raw_frame >= 0) wrapped_capture(a, w, raw_frame, team);
    }
    return outcome;
}

// Writes the outcome of the agent's step. An ES episode job (with rng_keys) is a whole game, whose
// length counts the agent's steps.
HL_FN void play_conclude(const Wrapping *a, Wrapped *w, int64_t env, StepResult outcome,
                         bool died) {
    const EnvBatch *batch = &a->batch;
    w->steps++;
    if (a->preprocess.clip_reward && hl_is_finite(outcome.reward))
        outcome.reward = (float)((outcome.reward > 0.0f) - (outcome.reward < 0.0f));
    if (batch->rng_keys) outcome.episode.length = w->steps;
    else if (died) outcome.done = outcome.done == DONE_NONE ? DONE_LIFE_LOST : DONE_TERMINATED;
#ifdef HL_STATISTICS
    if (outcome.done == DONE_NONE && w->steps == batch->cut_at && batch->statistics)
        instance_add_statistics(batch, &w->instance, env);
#endif
    batch->outcomes[env] = outcome;
}

HL_FN int32_t frame_plan_take(FramePlan *s) {
    if (s->noops > 0) return s->noops--, MOVE_NOOP;
    if (s->rests) return s->rests = false, MOVE_REST;
    int32_t move = s->next;
    s->next = move == MOVE_FIRE ? MOVE_UP : MOVE_NONE;
    return move;
}

// A game that ends during its opening moves starts again. If it ends during the moves after a lost
// life, the end is reported on the agent's next step, so that its score is not lost.
HL_FN void play_frame_plan(const Wrapping *a, const EnvBatch *batch, Wrapped *w, int64_t env,
                           bool opens, HlRng *rng, HlTeam team) {
    const Preprocess *p = &a->preprocess;
    bool acts = a->call == CALL_STEP;
    FramePlan s = {opens, 0, !opens && !acts,
                   acts               ? MOVE_AGENT
                   : p->fire_on_reset ? MOVE_FIRE
                                      : MOVE_NONE};
    NO_UNROLL
    for (int32_t move = MOVE_NONE;;) {
        if (s.resets) play_reset(a, batch, w, env, team);
        if (s.resets && move != MOVE_NOOP && p->noop_max > 0)
            s.noops = 1 + (a->call == CALL_CACHE ? (int32_t)env : hl_rng_below(rng, p->noop_max));
        if ((move = frame_plan_take(&s)) == MOVE_NONE) return;

        int32_t lives = wrapped_lives(w);
        StepResult outcome = {0.0f, w->over, w->instance.episode};
        if (outcome.done == DONE_NONE)
            outcome = play_move(a, batch, w, env, move, s.noops == 0, rng, team);
        int32_t left = wrapped_lives(w);
        bool died = p->terminal_on_life_loss && move != MOVE_NOOP && move != MOVE_REST &&
                    0 < left && left < lives;
        s.resets = opens && outcome.done != DONE_NONE;
        s.rests = !acts && died && outcome.done == DONE_NONE;
        hl_sync(team);
        if (team.lane == 0 && acts) play_conclude(a, w, env, outcome, died);
        if (team.lane == 0 && !acts && !opens) w->over = outcome.done;
        hl_sync(team);
    }
}

HL_FN void step_frames(const Wrapping *a, int64_t env, HlTeam team) {
    bool starts = a->call == CALL_START || a->call == CALL_CACHE;
    EnvBatch batch;
    if (!batch_slot(&a->batch, env, starts ? SLOT_STARTING : SLOT_PLAYING, &batch)) return;
    batch.cut_at = 0;
    int32_t ended = a->call == CALL_RESTART ? batch.outcomes[env].done : DONE_NONE;
    bool opens = starts || (done_ends_episode(ended) && !batch.no_autoreset);
    if (a->call == CALL_RESTART && !opens && ended != DONE_LIFE_LOST) return;

    Wrapped *w = wrapped_at(a, batch.instances, env);
    bool cached = opens && a->starts && a->call != CALL_CACHE;
    if (starts && !cached)
        HL_EACH (team, i, a->instance_bytes / 4) ((uint32_t *)w)[i] = 0;
    if (starts && cached && team.lane == 0) w->instance.ticks = 0;
    hl_sync(team);
    HlRng rng = hl_rng(batch.seed, RANDOM_PREPROCESS, batch.first + env,
                       2 * w->instance.ticks + (a->call == CALL_STEP));
    int32_t pending = cached                 ? PENDING_CACHED + hl_rng_below(&rng, a->start_count)
                      : a->call == CALL_STEP ? PENDING_NEXT
                                             : PENDING_FIRST;
    if (team.lane == 0 && a->call != CALL_CACHE) a->pending[env] = pending;
    if (!cached) play_frame_plan(a, &batch, w, env, opens, &rng, team);
}

#endif
