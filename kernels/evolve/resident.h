// A team plays one individual's whole episode. Environment, frame, weights and activations stay in
// its scratch memory, and as soon as it is done the device starts another team in its place.
//
// The includer has defined Slot, slot_step, slot_reset and slot_observe.
#ifndef KERNELS_EVOLVE_RESIDENT_H
#define KERNELS_EVOLVE_RESIDENT_H

#include "kernels/brain/think.h"
#include "kernels/evolve/trials.h"

// `sees` is whether the environment has pictures, and `shared` whether it takes a team.
HL_FN void episode_play(const ResidentEpisodes *a, int64_t index, bool sees, bool shared,
                        HlTeam team) {
    const Trials *t = &a->trials;
    uint8_t *scratch = (uint8_t *)team.scratch;
    Slot *slot = (Slot *)(scratch + a->slot);
    HlAction *action = (HlAction *)(scratch + a->action);
    int32_t *over = &action[t->space.count].choice;
    float *view = (float *)__builtin_assume_aligned(scratch + a->view, 16);
    Mind mind = {(float *)(scratch + a->weights), (float *)(scratch + a->state),
                 (float *)(scratch + a->work), scratch};
    HlTeam crew = shared ? team : hl_alone();
    crew.scratch = scratch + a->environment;

    int64_t trial = t->first + index, member = (uint32_t)trial / (uint32_t)t->runs;
    Origin origin = trial_origin(t, member, (int32_t)(trial - member * t->runs));
    Batch batch = batch_from(&t->batch, &origin, 0);
    HL_EACH (team, i, (int32_t)sizeof(Slot)) ((uint8_t *)slot)[i] = 0;
    // Convolutions pass over padding, where a CPU would stall on leftovers that are subnormal.
    HL_EACH (team, i, sees && t->brain.pixels ? t->brain.work_floats : 0) mind.work[i] = 0.0f;
    brain_begin(&t->brain, &t->population, member, &origin, mind, team);
    if (shared || team.lane == 0) slot_reset(&batch, slot, 0, crew);

    Sight sight = !sees ? SIGHT_NONE : t->skips_repeated_frames ? SIGHT_REMEMBERED : SIGHT_FRESH;
    for (int32_t step = 1;; step++) {
        if (shared || team.lane == 0) slot_observe(&batch, slot, view, crew);
        hl_sync(team);
        const float *outputs =
            brain_think(&t->brain, &batch.view, view, mind, &origin, step, sight, team);
        if (team.lane == 0) {
            bool acts = trial_choose(t, outputs, view_mask(&batch.view, view), action);
            if (!acts) trial_fails(t, trial, step);
            *over = !acts || trial_ends(t, trial, slot_step(&batch, slot, 0, action));
        }
        hl_sync(team);
        if (*over) return;
    }
}

#endif
