// The kernels and the descriptor of the environment whose source precedes this file.
// ENV_NAME goes before every name that other files see.
#include "kernels/rl/random_actions.h"
#include "sim/environment.h"
#include "sim/slot.h"

#ifdef HL_TWO_PLAYERS
#include "sim/board/hooks.h"
#endif

// A GPU's kernels can be compiled a few at a time.
#define PART_BATCH 1
#define PART_EPISODE 2
#define PART_SHARED_NETWORK 4
#define PART_ROLLOUTS 8
#define PART_WRAPPED 16
#define PART_SHARED_ROLLOUTS 32
#if defined(SIM_CAMERA) // it is always preprocessed, if only by doing nothing
#define ENV_PARTS PART_WRAPPED
#elif defined(HL_TWO_PLAYERS) && !defined(ENV_PARTS)
#define ENV_PARTS PART_BATCH
#elif !defined(ENV_PARTS)
#define ENV_PARTS                                                                                  \
    (PART_BATCH | PART_EPISODE | PART_SHARED_NETWORK | PART_ROLLOUTS | PART_WRAPPED |              \
     PART_SHARED_ROLLOUTS)
#endif

#define OWN(name) JOIN(ENV_NAME, _##name)

#if defined(HL_TEAM_LANES) || defined(HL_PHASES) || defined(HL_BYTE_OBSERVATION) ||                \
    defined(HL_TWO_PLAYERS)
#define LIGHT 0
#else
#define LIGHT 1
#endif

// A kernel with a team for each environment if it asked for one, and otherwise a thread.
#ifdef HL_TEAM_LANES
#define TAKES_TEAM true
#define SLOT_KERNEL(name) TEAM_KERNEL(name, Batch, HL_TEAM_LANES)
#define SLOT_KERNEL_OF(name) OWN(name##_kernel)
#else
#define TAKES_TEAM false
#define HL_TEAM_LANES 1
#define SLOT_KERNEL(name) ALONE_KERNEL(name, JOIN(name, _alone))
#define SLOT_KERNEL_OF(name) OWN(name##_alone_kernel)
#endif
#define ALONE_KERNEL(name, alone)                                                                  \
    HL_FN void alone(const Batch *batch, int64_t env) { name(batch, env, hl_alone()); }            \
    ITEM_KERNEL(alone, Batch)

HL_FN Slot *slot_of(const Batch *batch, int64_t env) { return (Slot *)batch->slots + env; }

#if ENV_PARTS & PART_BATCH
HL_FN void observe_slot(const Batch *batch, int64_t env, HlTeam team) {
    slot_observe(batch, slot_of(batch, env), view_row(&batch->view, batch->views, env), team);
}

#ifndef SIM_OBSERVERS
HL_FN void OWN(observe)(const Batch *batch, int64_t env, HlTeam team) {
    Batch own;
    if (batch_seat(batch, env, SEAT_PLAYING, &own)) observe_slot(&own, env, team);
}
SLOT_KERNEL(OWN(observe))
#endif

HL_FN void OWN(start)(const Batch *batch, int64_t env, HlTeam team) {
    Batch own;
    if (!batch_seat(batch, env, SEAT_STARTING, &own)) return;
    HL_EACH (team, i, (int32_t)sizeof(Slot)) ((uint8_t *)slot_of(batch, env))[i] = 0;
    hl_sync(team);
    slot_reset(&own, slot_of(batch, env), env, team);
    observe_slot(batch, env, team);
}
SLOT_KERNEL(OWN(start))

HL_FN void OWN(restart)(const Batch *batch, int64_t env, HlTeam team) {
    if (batch->outcomes[env].end == END_NONE || batch->lingers) return;
    slot_reset(batch, slot_of(batch, env), env, team);
    observe_slot(batch, env, team);
}
SLOT_KERNEL(OWN(restart))

#ifdef HL_PHASES
// Each of the two kernels holds only its own phases, so neither pays for the other's registers.
HL_FN void step_phase(const Batch *batch, int64_t env, uint32_t phases, HlTeam team) {
    Batch own;
    if (!batch_seat(batch, env, SEAT_PLAYING, &own)) return;
    UNROLL
    for (int32_t phase = 0; phase < HL_PHASES; phase++)
        if (phases >> phase & 1 && phase == batch->phase)
            slot_phase(&own, slot_of(batch, env), env, phase,
                       batch->actions + env * batch->components, &batch->outcomes[env], team);
}
#endif

#ifdef HL_TEAM_PHASES
HL_FN void OWN(team_step)(const Batch *batch, int64_t env, HlTeam team) {
    step_phase(batch, env, TEAM_PHASES, team);
}
TEAM_KERNEL(OWN(team_step), Batch, HL_TEAM_LANES)
#endif

#ifdef HL_PHASES
HL_FN void OWN(step)(const Batch *batch, int64_t env) {
    step_phase(batch, env, ~TEAM_PHASES, hl_alone());
}
#else
HL_FN void OWN(step)(const Batch *batch, int64_t env) {
    batch->outcomes[env] =
        slot_step(batch, slot_of(batch, env), env, batch->actions + env * batch->components);
}

#ifndef HL_TWO_PLAYERS
// A kernel of its own, since looking at origins would keep the other from vectorising.
HL_FN void OWN(seated_step)(const Batch *batch, int64_t env) {
    Batch own;
    if (batch_seat(batch, env, SEAT_PLAYING, &own)) OWN(step)(&own, env);
}
ITEM_KERNEL(OWN(seated_step), Batch)
#endif
#endif
ITEM_KERNEL(OWN(step), Batch)
#endif

#if !defined(HL_NO_DRAW) && (ENV_PARTS & PART_BATCH || defined(SIM_CAMERA))
HL_FN void OWN(draw)(const DrawArgs *a, int64_t env, HlTeam team) {
    HlCanvas canvas = {a->pixels, a->width, a->height, team};
    draw((const Options *)a->batch.options, &slot_of(&a->batch, env)->state, &canvas);
}
TEAM_KERNEL(OWN(draw), DrawArgs, DRAW_LANES)
#endif

#if defined(HL_BYTE_OBSERVATION) && (ENV_PARTS & PART_WRAPPED)
#include "sim/preprocess/look.h"
#include "sim/preprocess/play.h"

#if TAKES_TEAM
HL_FN void OWN(play)(const Wrapping *a, int64_t env, HlTeam team) { wrapped_play(a, env, team); }
CROWDED_TEAM_KERNEL(OWN(play), Wrapping, HL_TEAM_LANES, MAX(512 / ROUND_UP(HL_TEAM_LANES, 32), 1))
#else
HL_FN void OWN(play)(const Wrapping *a, int64_t thread) {
    if (thread % a->spacing == 0) wrapped_play(a, thread / a->spacing, hl_alone());
}
ITEM_KERNEL(OWN(play), Wrapping)
#endif

HL_FN void OWN(look)(const Wrapping *a, int64_t env, HlTeam team) { wrapped_look(a, env, team); }
CROWDED_TEAM_KERNEL(OWN(look), Wrapping, LOOK_LANES, 8)
#endif

#if !defined(HL_PHASES) && (ENV_PARTS & PART_EPISODE)
#include "kernels/evolve/resident.h"

HL_FN void OWN(episode)(const ResidentEpisodes *a, int64_t index, HlTeam team) {
    episode_play(a, index, sizeof(Observed) == 1, TAKES_TEAM, team);
}
CROWDED_TEAM_KERNEL(OWN(episode), ResidentEpisodes, LIGHT ? LIGHT_EPISODE_LANES : EPISODE_LANES,
                    LIGHT ? 6 : 2)
#endif

#if LIGHT && (ENV_PARTS & PART_BATCH)
HL_FN void OWN(roam)(const RoamArgs *a, int64_t env) {
    const Batch *batch = &a->batch;
    Slot copy, *slot = SLOT_IS_SMALL ? &copy : slot_of(batch, env);
    // Nobody looks at these episodes' totals, so their rounding is neither loaded nor stored.
    if (SLOT_IS_SMALL) copy = *slot_of(batch, env), copy.rounding = 0.0f;
    HlAction *action = batch->actions + env * batch->components;
    HlRng rng = hl_rng(batch->seed, RANDOM_ACTION, batch->first + env, slot->ticks);
    for (int64_t i = env; i < a->steps * batch->count; i += batch->count) {
        random_action(&a->space, batch->components, &rng, action);
        Outcome outcome = slot_step(batch, slot, env, action);
        if (outcome.end != END_NONE) slot_reset(batch, slot, env, hl_alone());
        slot_observe(batch, slot, view_row(&batch->view, a->views, i), hl_alone());
        a->rewards[i] = outcome.reward;
        a->ends[i] = (uint8_t)outcome.end;
    }
    if (!SLOT_IS_SMALL) return;
    Slot *home = slot_of(batch, env);
    home->state = copy.state, home->episode = copy.episode, home->ticks = copy.ticks;
}
ITEM_KERNEL(OWN(roam), RoamArgs)
#endif

#if LIGHT
#include "kernels/fused/layout.h"

#ifdef ROLLOUT_SHAPES
#elif !defined(HL_MAX_OBSERVATION)
#define ROLLOUT_SHAPES FUSED_SHAPES
#elif HL_MAX_OBSERVATION > 32
#define ROLLOUT_SHAPES(X) X(64, 128) X(128, 128)
#elif HL_MAX_OBSERVATION > 16
#define ROLLOUT_SHAPES(X) X(64, 32) X(128, 32)
#else
#define ROLLOUT_SHAPES(X) X(64, 16) X(128, 16)
#endif

#if HL_GPU
#include "kernels/evolve/shared_network.cuh"
#include "kernels/fused/rollout.cuh"
#if ENV_PARTS & PART_SHARED_NETWORK
SHARED_NETWORK_KERNEL(OWN(shared_network_gpu))
#endif
#if ENV_PARTS & PART_SHARED_ROLLOUTS
#define SHARE_ROLLOUT(H, IN) SHARED_ROLLOUT_KERNEL(OWN(rollout_##H##_##IN), H, IN)
ROLLOUT_SHAPES(SHARE_ROLLOUT)
#endif
#define DEFINE_ROLLOUT(H, IN) FUSED_ROLLOUT_KERNEL(OWN(rollout_##H##_##IN##_gpu), H, IN)
#else
#include "kernels/evolve/shared_network_cpu.h"
KERNEL_DESCRIPTOR(OWN(shared_network), SharedNetwork, true, shared_network_cpu)
#define DEFINE_ROLLOUT(H, IN) FUSED_KERNEL(OWN(rollout_##H##_##IN), FusedRollout, H)
#endif
#if ENV_PARTS & PART_ROLLOUTS
ROLLOUT_SHAPES(DEFINE_ROLLOUT)
#endif
#endif

#ifdef HL_TWO_PLAYERS
#include "sim/board/instance.h"
#endif

#if !HL_GPU
#include "sim/descriptor.h"
#endif
