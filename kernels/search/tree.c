// The MCTS kernels: selection, expansion, backup, the final decision, and the reuse of subtrees.
#include "kernels/search/gumbel.h"
#include "kernels/search/puct.h"

// One tree of a TreeBatch. Each lane has its own copy of `tree`, and lane 0 writes it back.
typedef struct {
    const TreeBatch *tree_batch;
    int64_t index, first_node;
    Tree tree;
    Node *nodes;
    float *noise;
    HlTeam team;
} TreeRef;

HL_FN TreeRef tree_ref(const TreeBatch *f, int64_t index, HlTeam team) {
    const int64_t first = index * search_capacity(&f->settings);
    TreeRef ref = {
        f,   index, first, f->trees[index], f->nodes + first, f->noise + index * f->rules.moves,
        team};
    return ref;
}

HL_FN Edge *node_edges(const TreeRef *p, int32_t node) {
    return p->tree_batch->edges + (p->first_node + node) * p->tree_batch->rules.moves;
}

HL_FN Position *node_position(const TreeRef *p, int32_t node) {
    return position_at(&p->tree_batch->rules, p->tree_batch->positions, p->first_node + node);
}

HL_FN void tree_store(const TreeRef *p, MoveRequest request) {
    hl_sync(p->team);
    if (p->team.lane != 0) return;
    p->tree_batch->trees[p->index] = p->tree;
    p->tree_batch->requests[p->index] = request;
    p->tree_batch->idle[p->index] = request.move == MOVE_NONE;
}

HL_FN MoveRequest request_none(void) {
    return move_request((Position *)0, (Position *)0, MOVE_NONE);
}

HL_FN void add_noise(const TreeRef *p) {
    const SearchSettings *s = &p->tree_batch->settings;
    Edge *edges = node_edges(p, 0);
    const int32_t count = p->nodes->edges;
    if (s->mcts == MCTS_PUCT) puct_add_noise(s, edges, count, p->noise, p->tree.streams, p->team);
    else
        HL_EACH (p->team, i, count)
            p->noise[i] =
                s->gumbel_scale * sample_gumbel(p->tree.streams, RANDOM_EXPLORATION, edges[i].move);
    hl_sync(p->team);
}

HL_FN int32_t select_edge(const TreeRef *p, int32_t at) {
    const SearchSettings *s = &p->tree_batch->settings;
    const Node node = p->nodes[at];
    const Edge *edges = node_edges(p, at);
    if (s->mcts == MCTS_PUCT) return puct_select(s, edges, node.edges, p->team);
    const Completion c = gumbel_complete(s, &node, edges, p->tree_batch->rules.moves, p->team);
    if (at > 0) return gumbel_select(&c, edges, node.edges, p->team);
    const int32_t visits =
        gumbel_schedule(MIN(s->considered, node.edges), s->simulations, c.visits);
    return gumbel_select_among(&c, edges, node.edges, p->noise, visits, p->team);
}

// Descends from the root to an edge with no child. Returns the request for the position behind it.
HL_FN MoveRequest descend(TreeRef *p) {
    for (p->tree.parent = 0;;) {
        p->tree.edge = select_edge(p, p->tree.parent);
        const Edge edge = node_edges(p, p->tree.parent)[p->tree.edge];
        if (edge.child == CHILD_OVER) return request_none();
        if (edge.child == CHILD_NONE)
            return move_request(node_position(p, p->tree.parent), node_position(p, p->tree.nodes),
                                edge.move);
        p->tree.parent = edge.child;
    }
}

// Makes the next node from the network's outputs. False if the position has no legal move.
HL_FN bool expand(const TreeRef *p, float *value) {
    const TreeBatch *f = p->tree_batch;
    const int32_t moves = f->rules.moves;
    const float *outputs = f->outputs + p->index * f->output_stride;
    const uint8_t *legal =
        obs_mask(&f->rules.obs, obs_row(&f->rules.obs, f->observations, p->index));
    Edge *edges = node_edges(p, p->tree.nodes);
    bool finite = hl_is_finite(outputs[moves]);
    *value = finite ? hl_tanh(outputs[moves]) : 0.0f;
    int32_t count = 0;
    float most = LOWEST;
    for (int32_t move = p->team.lane; move < ROUND_UP(moves, p->team.lanes);
         move += p->team.lanes) {
        const bool is_legal = move < moves && legal[move];
        const int32_t place = lanes_place(p->team, is_legal, &count);
        if (!is_legal) continue;
        finite &= hl_is_finite(outputs[move]);
        const Edge edge = {finite ? hl_clamp(outputs[move], -1e30f, 1e30f) : 0.0f, 0.0f, 0,
                           (uint16_t)move, CHILD_NONE};
        edges[place] = edge;
        most = larger(most, edge.prior);
    }
    if (!finite || count == 0)
        atomic_raise(f->rules.fault, count ? GAME_BAD_NETWORK : GAME_NO_MOVE);
    most = lanes_max(most);
    const Node node = {*value, count, p->tree.parent, p->tree.edge};
    if (p->team.lane == 0) p->nodes[p->tree.nodes] = node;
    hl_sync(p->team);

    HL_EACH (p->team, i, count) edges[i].prior -= most;
    if (f->settings.mcts == MCTS_PUCT) {
        double sum = 0;
        HL_EACH (p->team, i, count) sum += edges[i].prior = hl_exp(edges[i].prior);
        const float total = (float)lanes_sum(sum);
        HL_EACH (p->team, i, count) edges[i].prior /= total;
    }
    return count > 0;
}

// `value` is that of the player who took the last edge.
HL_FN void back_up(const TreeRef *p, int32_t child, float value) {
    hl_sync(p->team);
    if (p->team.lane == 0 && p->tree.parent >= 0)
        node_edges(p, p->tree.parent)[p->tree.edge].child = (uint16_t)child;
    for (int32_t at = p->tree.parent, taken = p->tree.edge; p->team.lane == 0 && at >= 0;) {
        const Node node = p->nodes[at];
        Edge *edge = node_edges(p, at) + taken;
        edge->value = (edge->value * (float)edge->visits + value) / (float)(edge->visits + 1);
        edge->visits++;
        value = -value, at = node.parent, taken = node.edge;
    }
    hl_sync(p->team);
}

HL_FN void decide(const TreeRef *p) {
    const TreeBatch *f = p->tree_batch;
    const SearchSettings *s = &f->settings;
    const Node root = p->nodes[0];
    const Edge *edges = node_edges(p, 0);
    float *policy = f->policies + p->index * f->rules.moves;
    HL_EACH (p->team, i, root.edges)
        f->visits[p->index * f->rules.moves + edges[i].move] = edges[i].visits;
    int32_t chosen;
    if (s->mcts == MCTS_PUCT) {
        chosen = puct_decide(s, edges, root.edges, node_position(p, 0)->ply, policy,
                             p->tree.streams, p->team);
    } else {
        const Completion c = gumbel_complete(s, &root, edges, f->rules.moves, p->team);
        chosen = gumbel_decide(&c, edges, root.edges, p->noise, policy, p->team);
    }
    Best win = best_none();
    HL_EACH (p->team, i, s->competes ? root.edges : 0)
        if (edges[i].child == CHILD_OVER && edges[i].value == 1.0f) win = best_offer(win, 0.0f, i);
    const int32_t winning = lanes_best(win);
    const Edge edge = edges[winning < 0 ? chosen : winning];
    const Decision decision = {edge.move, edge.visits ? edge.value : root.value, root.value};
    if (p->team.lane == 0) f->decisions[p->index] = decision;
}

HL_FN void mcts_simulate(const TreeBatch *f, int64_t index, HlTeam team) {
    TreeRef p = tree_ref(f, index, team);
    if (p.tree.calls == 0) return;
    const Position *leaf = node_position(&p, p.tree.nodes);
    float value;
    if (f->idle[index]) back_up(&p, CHILD_OVER, node_edges(&p, p.tree.parent)[p.tree.edge].value);
    else if (leaf->over) back_up(&p, CHILD_OVER, leaf->result);
    else if (expand(&p, &value)) back_up(&p, p.tree.nodes++, -value);
    else back_up(&p, CHILD_OVER, 0.0f);

    p.tree.calls = p.tree.nodes ? p.tree.calls - 1 : 0;
    if (p.tree.nodes && p.tree.parent < 0) add_noise(&p);
    if (p.tree.nodes && !p.tree.calls) decide(&p);
    tree_store(&p, p.tree.calls ? descend(&p) : request_none());
}
WARP_KERNEL(mcts_simulate, TreeBatch)

// The root's child that holds this position, or CHILD_NONE.
HL_FN int32_t find_child(const TreeRef *p, const Position *position) {
    if (!p->tree.nodes || position->ply != node_position(p, 0)->ply + 1) return CHILD_NONE;
    const Edge *edges = node_edges(p, 0);
    int32_t child = CHILD_NONE;
    HL_EACH (p->team, i, p->nodes->edges)
        if (edges[i].move == position->move && edges[i].child != CHILD_OVER) child = edges[i].child;
    return lanes_count(child);
}

// Moves a node's subtree to the front, keeping its order. Returns the number of nodes kept.
HL_FN int32_t reroot(const TreeRef *p, int32_t root) {
    // Each node's new index + 1, or 0 if it is dropped.
    uint16_t *places = p->tree_batch->places + p->first_node;
    int32_t count = 0;
    for (int32_t at = 0; p->team.lane == 0 && at < p->tree.nodes; at++) {
        const bool stays = at == root || (at > root && places[p->nodes[at].parent]);
        places[at] = stays && count < search_kept(&p->tree_batch->settings) ? (uint16_t)++count : 0;
    }
    hl_sync(p->team);
    for (int32_t at = root; at < p->tree.nodes; at++) {
        const int32_t place = places[at] - 1;
        if (place < 0) continue;
        Node node = p->nodes[at];
        node.parent = places[node.parent] - 1;
        HL_EACH (p->team, i, node.edges) {
            Edge edge = node_edges(p, at)[i];
            if (edge.child != CHILD_OVER) edge.child = (uint16_t)MAX(places[edge.child] - 1, 0);
            node_edges(p, place)[i] = edge;
        }
        copy_aligned(node_position(p, place), node_position(p, at), p->tree_batch->rules.stride,
                     p->team);
        if (p->team.lane == 0) p->nodes[place] = node;
        hl_sync(p->team);
    }
    return lanes_count(count);
}

HL_FN void mcts_begin(const SetRoots *a, int64_t index, HlTeam team) {
    const TreeBatch *f = &a->tree_batch;
    const Position *position = position_at(&f->rules, a->positions, index);
    TreeRef p = tree_ref(f, index, team);
    HL_EACH (team, move, f->rules.moves) {
        f->policies[index * f->rules.moves + move] = 0.0f;
        f->visits[index * f->rules.moves + move] = 0;
    }
    const Decision none = {MOVE_NONE, -position->result, -position->result};
    if (team.lane == 0) f->decisions[index] = none;

    const bool reuses = f->settings.reuses && !a->afresh && !position->over;
    const int32_t root = reuses ? find_child(&p, position) : CHILD_NONE;
    Tree tree = {a->streams, root ? reroot(&p, root) : 0,
                 position->over ? 0 : search_calls(&f->settings), -1, 0};
    tree.streams.game += index;
    p.tree = tree;
    if (root) add_noise(&p);
    tree_store(&p, position->over ? request_none()
                   : root         ? descend(&p)
                                  : move_request(position, node_position(&p, 0), MOVE_OBSERVE));
}
WARP_KERNEL(mcts_begin, SetRoots)
