// A search tree for each game, in memory that is planned beforehand. A warp works on one tree.
//
// mcts_begin writes a MoveRequest. Then, search_calls times over: the game applies the moves, the
// network evaluates the observations, and mcts_simulate expands, backs up and writes the next
// request or, at the last call, a Decision.
#ifndef KERNELS_SEARCH_TREE_H
#define KERNELS_SEARCH_TREE_H

#include "kernels/search/game.h"
#include "kernels/search/lanes.h"

typedef enum { MCTS_PUCT, MCTS_GUMBEL } Mcts;

enum { MAX_SIMULATIONS = 10000 };

typedef struct {
    int32_t mcts, simulations;
    // For matches: a move that was seen to win at once is taken, and PUCT breaks ties in visits by
    // value instead of at random.
    bool competes;
    // PUCT. Before ply warm_plies, moves are sampled from the visit counts at `temperature`; from
    // then on the most visited move is played.
    float cpuct, dirichlet_alpha, dirichlet_fraction, temperature;
    int32_t warm_plies;
    bool reuses; // keeps the subtree under the move that was played
    // Gumbel search.
    int32_t considered;
    float gumbel_scale, value_scale, maxvisit_init;
} SearchSettings;

// Network evaluations in a search. Only PUCT counts that of a new root as a simulation.
HL_FN int32_t search_calls(const SearchSettings *s) {
    return s->simulations + (s->mcts == MCTS_GUMBEL);
}

// The most nodes kept of a reused subtree, oldest first. Edges to the rest keep their statistics.
HL_FN int32_t search_kept(const SearchSettings *s) { return s->reuses ? 3 * s->simulations : 0; }
HL_FN int32_t search_capacity(const SearchSettings *s) { return search_kept(s) + search_calls(s); }

// Special values of Edge.child. Node 0, the root, is never a child. CHILD_OVER ends the game.
enum { CHILD_NONE = 0, CHILD_OVER = 0xffff };

// A node has an edge for each legal move, in order, so one load by a warp usually reads them all.
typedef struct __attribute__((aligned(16))) {
    float prior; // PUCT: a probability. Gumbel search: a logit, less the greatest.
    float value; // the mean for the player who makes the move
    int32_t visits;
    uint16_t move, child;
} Edge;

// A node is always stored after its parent.
typedef struct __attribute__((aligned(16))) {
    float value; // the network's, for the player to move
    int32_t edges;
    int32_t parent, edge; // the parent's edge that leads here; the root's parent is -1
} Node;

// Where a game's random numbers come from.
typedef struct {
    uint64_t seed;
    int64_t game, tick;
} Streams;

// Each move has a stream of its own, so any lane may sample for it.
HL_FN HlRng move_rng(Streams streams, RandomPurpose purpose, int32_t move) {
    HlRng rng = hl_rng(streams.seed, purpose, streams.game, streams.tick);
    rng.block += 128 * (uint64_t)move;
    return rng;
}

HL_FN float sample_gumbel(Streams streams, RandomPurpose purpose, int32_t move) {
    HlRng rng = move_rng(streams, purpose, move);
    return -hl_log(-hl_log(hl_rng_unit(&rng)));
}

typedef struct {
    Streams streams;
    int32_t nodes, calls; // nodes made so far, and calls still to come
    int32_t parent, edge; // the edge by which the current simulation left the tree
} Tree;

typedef struct {
    int32_t move;        // MOVE_NONE if the game is over
    float value;         // of that move, for the player who makes it
    float network_value; // of the position, before any search
} Decision;

typedef struct {
    SearchSettings settings;
    Rules rules;
    Tree *trees;
    Node *nodes;           // [trees][capacity]
    Position *positions;   // [trees][capacity]
    uint16_t *places;      // [trees][capacity]: new indices, if subtrees are reused
    Edge *edges;           // [trees][capacity][moves]
    float *noise;          // [trees][moves], for the root's edges
    MoveRequest *requests; // [trees]
    uint8_t *idle;         // [trees]: this tree needs no evaluation by the network
    float *observations;
    const float *outputs; // [trees][output_stride]: logits, then the value before its tanh
    int32_t output_stride;
    Decision *decisions;
    float *policies; // [trees][moves]: what the network should learn
    int32_t *visits; // [trees][moves]
} TreeBatch;

typedef struct {
    TreeBatch tree_batch;
    const Position *positions; // [trees]
    Streams streams;           // of the first tree
    bool afresh;               // no subtree is reused
} SetRoots;

DECLARE_KERNEL(mcts_begin, SetRoots)
DECLARE_KERNEL(mcts_simulate, TreeBatch)

#endif
