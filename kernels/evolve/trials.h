// The episodes that a population plays, and the rules that every way of playing them shares.
#ifndef KERNELS_EVOLVE_TRIALS_H
#define KERNELS_EVOLVE_TRIALS_H

#include "kernels/brain/brain.h"
#include "kernels/evolve/population.h"
#include "kernels/rl/batch.h"

// Trial t is run t % runs of member t / runs.
typedef struct {
    Batch batch;
    HlActionSpace space;
    Brain brain;
    Population population;
    int32_t runs;
    int32_t last_step; // at which an episode is cut short; 0 for none
    float penalty;     // for reaching it
    float action_gain; // see trial_value
    bool trains;       // the population is a generation, and not a policy under evaluation
    bool shares_seed;  // every member meets the same episodes
    bool skips_repeated_frames;
    uint64_t seed;

    int64_t first, count; // the trials to play
    Episode *episodes;    // a result for each trial of the population
} Trials;

// Run k of a generation is environment number S + k + 1, with S from 1 to 9999, which in heist
// can name the level. An evaluation's numbers lie far from those.
HL_FN Origin trial_origin(const Trials *t, int64_t member, int32_t run) {
    const int64_t evaluation = (int64_t)1 << 48;
    // Mirror images must meet the same luck, or their difference would measure it.
    int64_t group = t->shares_seed ? 0 : t->population.noise ? member / 2 : member;
    HlRng rng = t->trains ? hl_rng(t->seed, RANDOM_TRIALS, (uint64_t)group,
                                   (uint64_t)*t->population.generation)
                          : hl_rng(t->seed, RANDOM_TRIALS, (uint64_t)evaluation, 0);
    Origin origin = {hl_rng_bits(&rng), run + 1, SEAT_STARTING};
    origin.seed |= (uint64_t)hl_rng_bits(&rng) << 32;
    origin.index +=
        t->trains ? 1 + hl_rng_below(&rng, 9999) : evaluation + hl_rng_below(&rng, 1 << 30);
    return origin;
}

HL_FN float not_a_number(void) { return hl_bits_float(0x7fc00000u); }

// An output of 1 is the high bound. The low one is -1 with a gain of a half, and 0 with a gain
// of 1. With a gain of 0, or without both bounds, outputs are only clipped.
HL_FN float trial_value(const Trials *t, int32_t component, float output) {
    const float low = t->space.low[component], high = t->space.high[component];
    const float gain = t->action_gain * (high - low);
    const bool scales = t->action_gain != 0.0f && hl_is_finite(gain);
    return hl_clamp(scales ? fmaf(output, gain, high - gain) : output, low, high);
}

// The first legal arg-max of each component's outputs, or the outputs as values within their
// bounds. False if an output is NaN or nothing is legal.
HL_FN bool trial_choose(const Trials *t, const float *outputs, const uint8_t *mask,
                        HlAction *action) {
    const HlActionSpace *space = &t->space;
    bool sound = true;
    NO_UNROLL
    for (int32_t j = 0, first = 0; j < space->count; j++) {
        if (space->kind == HL_CONTINUOUS) {
            sound &= outputs[j] == outputs[j];
            action[j].value = trial_value(t, j, outputs[j]);
            continue;
        }
        int32_t best = -1;
        float most = 0.0f;
        GPU_UNROLL(4)
        for (int32_t i = 0; i < space->choices[j]; i++) {
            float output = outputs[first + i];
            bool better = (!mask || mask[first + i]) & ((best < 0) | (output > most));
            sound &= output == output;
            best = better ? i : best;
            most = better ? output : most;
        }
        sound &= best >= 0;
        action[j].choice = best;
        first += space->choices[j];
    }
    return sound;
}

// Whether this step ends the trial, whose result is then stored.
HL_FN bool trial_ends(const Trials *t, int64_t trial, Outcome outcome) {
    bool cut = outcome.episode.length == t->last_step;
    if (cut) outcome.episode.total += t->penalty;
    if (cut || outcome.end != END_NONE) t->episodes[trial] = outcome.episode;
    return cut || outcome.end != END_NONE;
}

// For a brain that cannot act. The attempt counts as a step.
HL_FN void trial_fails(const Trials *t, int64_t trial, int32_t step) {
    Episode episode = {not_a_number(), step};
    t->episodes[trial] = episode;
}

// The resident episode: its most lanes, and where its parts lie in scratch memory, in bytes.
enum { EPISODE_LANES = 256, LIGHT_EPISODE_LANES = 128 };

typedef struct {
    Trials trials;
    int32_t slot, action, environment, view, weights, state, work;
} ResidentEpisodes;

#endif
