// PUCT (Silver et al., 2017), with alpha-zero-general's rules for unvisited moves and temperature.
#ifndef KERNELS_SEARCH_PUCT_H
#define KERNELS_SEARCH_PUCT_H

#include "kernels/search/tree.h"

// Maximises Q + cpuct P sqrt(N) / (1 + n).
HL_FN int32_t puct_select(const SearchSettings *s, const Edge *edges, int32_t count, HlTeam team) {
    int32_t visits = 0;
    HL_EACH (team, i, count) visits += edges[i].visits;
    const float exploration = s->cpuct * sqrtf((float)lanes_count(visits) + 1e-8f);
    Best best = best_none();
    HL_EACH (team, i, count) {
        const Edge edge = edges[i];
        best =
            best_offer(best, edge.value + exploration * edge.prior / (float)(1 + edge.visits), i);
    }
    return lanes_best(best);
}

// The logarithm of a gamma variate (Marsaglia and Tsang, 2000). The variate itself would underflow
// for a small shape.
HL_FN float sample_log_gamma(HlRng *rng, float shape) {
    const float d = shape + 2.0f / 3, c = 1.0f / sqrtf(9.0f * d);
    for (;;) {
        const float x = hl_rng_normal(rng), root = 1.0f + c * x, v = root * root * root;
        const float bar = hl_log(hl_rng_unit(rng));
        if (v > 0.0f && bar < 0.5f * x * x + d * (1.0f - v + hl_log(v)))
            return hl_log(d * v) + hl_log(hl_rng_unit(rng)) / shape;
    }
}

// Mixes a Dirichlet sample into the root's priors.
HL_FN void puct_add_noise(const SearchSettings *s, Edge *edges, int32_t count, float *noise,
                          Streams streams, HlTeam team) {
    if (s->dirichlet_fraction == 0.0f) return;
    float most = LOWEST;
    HL_EACH (team, i, count) {
        HlRng rng = move_rng(streams, RANDOM_EXPLORATION, edges[i].move);
        most = larger(most, noise[i] = sample_log_gamma(&rng, s->dirichlet_alpha));
    }
    most = lanes_max(most);
    double sum = 0;
    HL_EACH (team, i, count) sum += noise[i] = hl_exp(noise[i] - most);
    const float total = (float)lanes_sum(sum);
    HL_EACH (team, i, count)
        edges[i].prior += s->dirichlet_fraction * (noise[i] / total - edges[i].prior);
}

// Writes the target policy, and returns the edge to play, sampled from it. Priors stand in for
// visit counts if there are none.
HL_FN int32_t puct_decide(const SearchSettings *s, const Edge *edges, int32_t count, int32_t ply,
                          float *policy, Streams streams, HlTeam team) {
    float most_visits = 0.0f, most_prior = 0.0f;
    HL_EACH (team, i, count) {
        most_visits = larger(most_visits, (float)edges[i].visits);
        most_prior = larger(most_prior, edges[i].prior);
    }
    most_visits = lanes_max(most_visits);
    most_prior = lanes_max(most_prior);
    const bool warm = ply < s->warm_plies && s->temperature > 0.0f;
    Best best = best_none();
    double sum = 0;
    HL_EACH (team, i, count) {
        const Edge edge = edges[i];
        const float share =
            most_visits > 0.0f ? (float)edge.visits / most_visits : edge.prior / most_prior;
        if (warm ? share == 0.0f : share < 1.0f) continue;
        const float logit = warm ? hl_log(share) / s->temperature : 0.0f;
        const float perturbation =
            s->competes ? edge.value : sample_gumbel(streams, RANDOM_ACTION, edge.move);
        best = best_offer(best, logit + perturbation, i);
        sum += policy[edge.move] = hl_exp(logit);
    }
    const int32_t chosen = lanes_best(best);
    const float total = (float)lanes_sum(sum);
    HL_EACH (team, i, count)
        policy[edges[i].move] = warm ? policy[edges[i].move] / total : (float)(i == chosen);
    return chosen;
}

#endif
