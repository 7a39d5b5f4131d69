// A search tree for each game, in memory that is planned beforehand. A warp tends one tree.
//
// mcts_begin leaves an order for the game. Then, `calls` times over, the game obeys, the network
// judges the views, and mcts_simulate takes that in and leaves the next order, or at last a
// decision.
#ifndef KERNELS_SEARCH_TREE_H
#define KERNELS_SEARCH_TREE_H

#include "kernels/search/game.h"
#include "kernels/search/lanes.h"

typedef enum { MCTS_PUCT, MCTS_GUMBEL } Mcts;

enum { MAX_SIMULATIONS = 10000 };

typedef struct {
    int32_t mcts, simulations;
    // As in a match: a move that was seen to win at once is taken, and of PUCT's most visited
    // moves the best and not a random one.
    bool competes;
    // PUCT. Moves follow the visits at this temperature up to that ply, and the most visits after.
    float cpuct, dirichlet_alpha, dirichlet_fraction, temperature;
    int32_t warm_plies;
    bool reuses; // the subtree under the move that was played
    // Gumbel search.
    int32_t considered;
    float gumbel_scale, value_scale, maxvisit_init;
} SearchSettings;

// PUCT counts the look at a new root among its simulations, and Gumbel search does not.
HL_FN int32_t search_calls(const SearchSettings *s) {
    return s->simulations + (s->mcts == MCTS_GUMBEL);
}

// Of a subtree, the oldest so many nodes are kept. Edges to the rest keep their statistics.
HL_FN int32_t search_kept(const SearchSettings *s) { return s->reuses ? 3 * s->simulations : 0; }
HL_FN int32_t search_capacity(const SearchSettings *s) { return search_kept(s) + search_calls(s); }

// The root is nobody's child.
enum { CHILD_NONE = 0, CHILD_OVER = 0xffff };

// A node has one for each legal move, in order, so a warp reads all of most nodes at once.
typedef struct __attribute__((aligned(16))) {
    float prior; // PUCT: a probability. Gumbel search: a logit, less the greatest.
    float value; // the mean for the player who makes the move
    int32_t visits;
    uint16_t move, child;
} Edge;

// It comes after its parent.
typedef struct __attribute__((aligned(16))) {
    float value; // the network's, for the player to move
    int32_t edges;
    int32_t parent, edge; // that leads here; the root's parent is -1
} Node;

// Where a game's random numbers come from.
typedef struct {
    uint64_t seed;
    int64_t game, tick;
} Streams;

// Each move has a stream of its own, so any lane may draw for it.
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
    int32_t nodes, calls; // made so far, and still to come
    int32_t parent, edge; // where the simulation at hand has left the tree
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
    Position *positions;   // the same
    uint16_t *places;      // the same, where subtrees are reused
    Edge *edges;           // [trees][capacity][moves]
    float *noise;          // [trees][moves], for the root's edges
    MoveRequest *requests; // [trees]
    uint8_t *idle;         // [trees]: nothing needs the network's judgement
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
    Streams streams;           // of the first
    bool afresh;               // no subtree is reused
} SetRoots;

DECLARE_KERNEL(mcts_begin, SetRoots)
DECLARE_KERNEL(mcts_simulate, TreeBatch)

#endif
