// Gumbel search (Danihelka et al., 2022), as mctx computes it.
#ifndef KERNELS_SEARCH_GUMBEL_H
#define KERNELS_SEARCH_GUMBEL_H

#include "kernels/search/tree.h"

// Sequential halving among `considered` moves: the visits that this simulation's move must have.
HL_FN int32_t gumbel_schedule(int32_t considered, int32_t simulations, int32_t simulation) {
    if (considered <= 1) return simulation;
    int32_t halvings = 1;
    while (1 << halvings < considered) halvings++;
    for (int32_t visits = 0;; considered = MAX(2, considered / 2)) {
        const int32_t rounds = MAX(1, simulations / (halvings * considered));
        if (simulation < rounds * considered) return visits + simulation / considered;
        simulation -= rounds * considered;
        visits += rounds;
    }
}

// The completed Q-values of a node, and the scale that turns them into terms added to its logits.
typedef struct {
    float mixed; // the value of an unvisited move
    float low, scale;
    int32_t visits, most_visits;
} Completion;

// `moves` counts the illegal ones too, whose mixed value also bounds the range.
HL_FN Completion gumbel_complete(const SearchSettings *s, const Node *node, const Edge *edges,
                                 int32_t moves, HlTeam team) {
    int32_t visits = 0, visited = 0;
    float most = 0.0f, high = LOWEST, minus_low = LOWEST;
    double weights = 0, weighted = 0;
    HL_EACH (team, i, node->edges) {
        const Edge edge = edges[i];
        if (edge.visits == 0) continue;
        const double weight = larger(hl_exp(edge.prior), 1.17549435e-38f);
        visits += edge.visits, visited++;
        weights += weight, weighted += weight * edge.value;
        most = larger(most, (float)edge.visits);
        high = larger(high, edge.value), minus_low = larger(minus_low, -edge.value);
    }
    Completion c = {node->value, node->value, 0.0f, lanes_count(visits), 0};
    if (c.visits == 0) return c;
    weights = lanes_sum(weights), weighted = lanes_sum(weighted);
    most = lanes_max(most), high = lanes_max(high), minus_low = lanes_max(minus_low);
    c.mixed = (node->value + (float)c.visits * (float)(weighted / weights)) / (float)(c.visits + 1);
    if (lanes_count(visited) < moves)
        high = larger(high, c.mixed), minus_low = larger(minus_low, -c.mixed);
    c.low = -minus_low;
    c.scale = (s->maxvisit_init + most) * s->value_scale / larger(high - c.low, 1e-8f);
    c.most_visits = (int32_t)most;
    return c;
}

HL_FN float gumbel_value(const Completion *c, Edge edge) {
    return edge.visits ? edge.value : c->mixed;
}

HL_FN float improved_logit(const Completion *c, Edge edge) {
    return edge.prior + c->scale * (gumbel_value(c, edge) - c->low);
}

// The log-sum-exp of the improved logits.
HL_FN float improved_offset(const Completion *c, const Edge *edges, int32_t count, HlTeam team) {
    float most = LOWEST;
    HL_EACH (team, i, count) most = larger(most, improved_logit(c, edges[i]));
    most = lanes_max(most);
    double sum = 0;
    HL_EACH (team, i, count) sum += hl_exp(improved_logit(c, edges[i]) - most);
    return most + hl_log((float)lanes_sum(sum));
}

// At the root: the best of the moves that have exactly `visits` visits.
HL_FN int32_t gumbel_select_among(const Completion *c, const Edge *edges, int32_t count,
                                  const float *noise, int32_t visits, HlTeam team) {
    Best best = best_none();
    HL_EACH (team, i, count) {
        if (edges[i].visits == visits)
            best = best_offer(best, larger(noise[i] + improved_logit(c, edges[i]), -1e9f), i);
    }
    return lanes_best(best);
}

// Below the root: the move whose fraction of the visits lags most behind the improved policy.
HL_FN int32_t gumbel_select(const Completion *c, const Edge *edges, int32_t count, HlTeam team) {
    const float offset = improved_offset(c, edges, count, team);
    Best best = best_none();
    HL_EACH (team, i, count) {
        const float share = (float)edges[i].visits / (float)(1 + c->visits);
        best = best_offer(best, hl_exp(improved_logit(c, edges[i]) - offset) - share, i);
    }
    return lanes_best(best);
}

HL_FN int32_t gumbel_decide(const Completion *c, const Edge *edges, int32_t count,
                            const float *noise, float *policy, HlTeam team) {
    const float offset = improved_offset(c, edges, count, team);
    HL_EACH (team, i, count) policy[edges[i].move] = hl_exp(improved_logit(c, edges[i]) - offset);
    return gumbel_select_among(c, edges, count, noise, c->most_visits, team);
}

#endif
