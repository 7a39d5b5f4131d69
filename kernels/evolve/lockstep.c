#include "kernels/evolve/lockstep.h"

#include "kernels/brain/think.h"

HL_FN void lockstep_admit(const Lockstep *a, int64_t env) {
    const Trials *t = &a->trials;
    Origin *origin = &t->batch.origins[env];
    Seat *seat = &a->seats[env];
    if (origin->status == SEAT_PLAYING && trial_ends(t, seat->trial, t->batch.outcomes[env])) {
        origin->status = SEAT_FREE;
        atomic_add(&a->tally->finished, 1);
    }
    if (origin->status != SEAT_FREE) return;
    int64_t index = (int64_t)atomic_add(&a->tally->claimed, 1);
    seat->trial = t->first + index;
    seat->step = 1;
    if (index >= t->count) origin->status = SEAT_CLOSED;
    else *origin = trial_origin(t, seat->trial / t->runs, (int32_t)(seat->trial % t->runs));
}
ITEM_KERNEL(lockstep_admit, Lockstep)

HL_FN void think_in(const Lockstep *a, int64_t env, float *work, HlTeam team) {
    const Trials *t = &a->trials;
    const Batch *batch = &t->batch;
    Origin origin = batch->origins[env];
    Seat seat = a->seats[env];
    if (origin.status == SEAT_CLOSED) return;
    Mind mind = {a->weights + env * t->brain.weight_floats, a->states + env * t->brain.state_floats,
                 work, team.scratch};
    if (origin.status == SEAT_STARTING)
        brain_begin(&t->brain, &t->population, seat.trial / t->runs, &origin, mind, team);
    const float *view = view_row(&batch->view, batch->views, env);
    const float *outputs =
        brain_think(&t->brain, &batch->view, view, mind, &origin, seat.step, SIGHT_FRESH, team);
    if (team.lane != 0) return;

    bool acts = trial_choose(t, outputs, view_mask(&batch->view, view),
                             batch->actions + env * batch->components);
    batch->origins[env].status = acts ? SEAT_PLAYING : SEAT_FREE;
    a->seats[env].step++;
    if (acts) return;
    trial_fails(t, seat.trial, seat.step);
    atomic_add(&a->tally->finished, 1);
}

// Two copies on a GPU, so that the usual one knows its work to be in shared memory.
HL_FN void lockstep_think(const Lockstep *a, int64_t env, HlTeam team) {
    float *near = (float *)team.scratch + TEAM_SUM_SCRATCH / sizeof(float);
    if (HL_GPU && !a->work) {
        // Convolutions pass over the padding of the images, which come before the band.
        HL_EACH (team, i, a->trials.brain.pixels ? a->trials.brain.band : 0) near[i] = 0.0f;
        hl_sync(team);
        think_in(a, env, near, team);
    } else {
        think_in(a, env, a->work ? a->work + env * a->work_floats : near, team);
    }
}
CROWDED_TEAM_KERNEL(lockstep_think, Lockstep, EPISODE_LANES, 2)
