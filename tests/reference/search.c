// The searches of tests/reference/board.h: recursive, in doubles, and over every move.
#include <stdlib.h>

#include "tests/reference/board.h"

static void softmax(const double *logits, int count, double *p) {
    double most = -INFINITY, sum = 0;
    for (int i = 0; i < count; i++) most = fmax(most, logits[i]);
    for (int i = 0; i < count; i++) sum += p[i] = exp(logits[i] - most);
    for (int i = 0; i < count; i++) p[i] /= sum;
}

static int first_greatest(const double *scores, int count) {
    int best = 0;
    for (int i = 1; i < count; i++) best = scores[i] > scores[best] ? i : best;
    return best;
}

static PlainNode *evaluate(PlainSearch *s, const PlainBoard *board) {
    PlainNode *node = calloc(1, sizeof *node);
    if (!node) abort();
    float outputs[PLAIN_MOVES + 1];
    double logits[PLAIN_MOVES];
    plain_evaluate(board->cells, board->rows * board->columns, board->moves, outputs);
    *node = (PlainNode){*board, .value = tanhf(outputs[board->moves]), .birth = s->births++};
    for (int a = 0; a < board->moves; a++)
        logits[a] = node->logits[a] = plain_is_legal(board, a) ? outputs[a] : -INFINITY;
    softmax(logits, board->moves, node->priors);
    return node;
}

static int count_visits(const PlainNode *node, int *most) {
    int all = *most = 0;
    for (int a = 0; a < node->board.moves; a++)
        all += node->visits[a], *most = MAX(*most, node->visits[a]);
    return all;
}

static int puct_move(const PlainSearch *s, const PlainNode *node) {
    double scores[PLAIN_MOVES] = {0};
    int most, all = count_visits(node, &most);
    for (int a = 0; a < node->board.moves; a++) {
        const double n = node->visits[a], weight = s->settings.cpuct * node->priors[a];
        scores[a] = isinf(node->logits[a]) ? -INFINITY
                    : n > 0                ? node->totals[a] / n + weight * sqrt(all) / (1 + n)
                                           : weight * sqrt(all + 1e-8);
    }
    return first_greatest(scores, node->board.moves);
}

// Logits + sigma(completed values).
static void improve(const PlainSearch *s, const PlainNode *node, double *logits) {
    const int moves = node->board.moves;
    int most, all = count_visits(node, &most);
    double seen = 0, weighted = 0, completed[PLAIN_MOVES], low = INFINITY, high = -INFINITY;
    for (int a = 0; a < moves; a++)
        if (node->visits[a])
            seen += node->priors[a],
                weighted += node->priors[a] * node->totals[a] / node->visits[a];
    const double mixed = all ? (node->value + all * weighted / seen) / (all + 1) : node->value;
    for (int a = 0; a < moves; a++) {
        completed[a] = node->visits[a] ? node->totals[a] / node->visits[a] : mixed;
        low = fmin(low, completed[a]), high = fmax(high, completed[a]);
    }
    for (int a = 0; a < moves; a++)
        logits[a] = node->logits[a] + (s->settings.maxvisit_init + (double)most) *
                                          s->settings.value_scale * (completed[a] - low) /
                                          fmax(high - low, 1e-8);
}

static int gumbel_move(const PlainSearch *s, const PlainNode *node) {
    double logits[PLAIN_MOVES], scores[PLAIN_MOVES] = {0};
    int most, all = count_visits(node, &most);
    improve(s, node, logits);
    softmax(logits, node->board.moves, scores);
    for (int a = 0; a < node->board.moves; a++) scores[a] -= node->visits[a] / (1.0 + all);
    return first_greatest(scores, node->board.moves);
}

static int gumbel_root_move(const PlainSearch *s, const float *noise, int visits) {
    double scores[PLAIN_MOVES] = {0};
    improve(s, s->root, scores);
    for (int a = 0; a < s->root->board.moves; a++)
        scores[a] = s->root->visits[a] == visits ? scores[a] + noise[a] : -INFINITY;
    return first_greatest(scores, s->root->board.moves);
}

// Gives the value for the player who makes the move.
static double simulate(PlainSearch *s, PlainNode *node, int move) {
    const PlainBoard next = plain_play(node->board, move);
    PlainNode *child = node->children[move];
    double value = next.result;
    if (child)
        value = -simulate(s, child,
                          (s->settings.mcts == MCTS_PUCT ? puct_move : gumbel_move)(s, child));
    else if (!next.over) value = -(node->children[move] = evaluate(s, &next))->value;
    node->totals[move] += value;
    node->visits[move]++;
    return value;
}

static void search_gumbel(PlainSearch *s, const float *noise) {
    const int simulations = s->settings.simulations, moves = s->root->board.moves;
    int m = 0, done = 0, most;
    for (int a = 0; a < moves; a++) m += !isinf(s->root->logits[a]);
    m = MIN(m, s->settings.considered);
    for (int k = m, visits = 0; done<simulations; k = m> 1 ? MAX(2, k / 2) : 1) {
        const int rounds = m > 1 ? MAX(1, (int)(simulations / (ceil(log2(m)) * k))) : 1;
        for (int round = 0; round < rounds; round++, visits++)
            for (int i = 0; i < k && done < simulations; i++, done++)
                simulate(s, s->root, gumbel_root_move(s, noise, visits));
    }
    double logits[PLAIN_MOVES];
    count_visits(s->root, &most);
    s->move = gumbel_root_move(s, noise, most);
    improve(s, s->root, logits);
    softmax(logits, moves, s->policy);
}

void plain_search(PlainSearch *s, const PlainBoard *board, const float *noise) {
    const int left = s->settings.simulations - !s->root;
    if (!s->root) s->root = evaluate(s, board);
    if (s->settings.mcts == MCTS_GUMBEL) {
        search_gumbel(s, noise);
        return;
    }
    const double share = s->settings.dirichlet_fraction;
    for (int a = 0; share > 0 && a < board->moves; a++)
        s->root->priors[a] = (1 - share) * s->root->priors[a] + share * noise[a];
    for (int i = 0; i < left; i++) simulate(s, s->root, puct_move(s, s->root));
}

static int64_t count_born_before(const PlainNode *node, int64_t birth) {
    int64_t count = node && node->birth < birth;
    for (int a = 0; count && a < PLAIN_MOVES; a++)
        count += count_born_before(node->children[a], birth);
    return count;
}

static void drop_born_since(PlainNode **node, int64_t birth) {
    for (int a = 0; *node && a < PLAIN_MOVES; a++) drop_born_since(&(*node)->children[a], birth);
    if (*node && (*node)->birth >= birth) free(*node), *node = NULL;
}

void plain_advance(PlainSearch *s, int move) {
    PlainNode *kept = NULL;
    if (move >= 0 && s->settings.reuses)
        kept = s->root->children[move], s->root->children[move] = NULL;
    drop_born_since(&s->root, 0);
    int64_t birth = s->births;
    while (count_born_before(kept, birth) > 3 * s->settings.simulations) birth--, s->dropped++;
    drop_born_since(&kept, birth);
    s->root = kept;
}
