// The host's side of a TreeBatch: its memory, and the launches of a search.
#ifndef KERNELS_SEARCH_TREE_BATCH_H
#define KERNELS_SEARCH_TREE_BATCH_H

#include "kernels/device/memory.h"
#include "kernels/search/tree.h"

// The caller sets `settings` and `rules` first. Once the plan is committed it sets the rules again,
// with `outputs` and `output_stride`.
static inline void tree_batch_plan(TreeBatch *f, int64_t trees, Memory *memory) {
    const double nodes = (double)trees * search_capacity(&f->settings), moves = f->rules.moves;
    MEMORY_ADD(memory, f->trees, trees)->zeroed = true;
    MEMORY_ADD(memory, f->nodes, nodes);
    memory_add(memory, &f->positions, nodes * f->rules.stride);
    if (f->settings.reuses) MEMORY_ADD(memory, f->places, nodes);
    MEMORY_ADD(memory, f->edges, nodes * moves);
    MEMORY_ADD(memory, f->noise, moves * (double)trees);
    MEMORY_ADD(memory, f->requests, trees);
    MEMORY_ADD(memory, f->idle, trees);
    MEMORY_ADD(memory, f->observations, trees * obs_stride(&f->rules.obs))->zeroed = true;
    MEMORY_ADD(memory, f->decisions, trees);
    MEMORY_ADD(memory, f->policies, moves * (double)trees);
    MEMORY_ADD(memory, f->visits, moves * (double)trees);
}

static inline void tree_batch_begin(const SetRoots *set_roots, int64_t trees, Queue *queue) {
    queue_phase(queue, PHASE_SEARCH);
    mcts_begin_launch(queue, grid_warps(trees, 200), set_roots);
}

static inline void tree_batch_simulate(const TreeBatch *tree_batch, int64_t trees, Queue *queue) {
    queue_phase(queue, PHASE_SEARCH);
    mcts_simulate_launch(queue, grid_warps(trees, 400), tree_batch);
}

#endif
