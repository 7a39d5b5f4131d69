#include "kernels/rl/episodes.h"

// A team takes a stretch of samples, and each of its lanes a run.
enum { RUN = 32, RUNS = 128, STRETCH = RUN * RUNS, LANES = 128 };

HL_FN int64_t stretches(const EpisodeWindow *w) { return DIVIDE_UP(w->samples, STRETCH); }

HL_FN int64_t counted(const EpisodeWindow *w, int64_t begin, int64_t end, HlTeam team) {
    double sum = 0;
    HL_EACH (team, i, end - begin) sum += w->counts[begin + i];
    return (int64_t)team_sum(team, sum);
}

HL_FN void window_count(const EpisodeWindow *w, int64_t stretch, HlTeam team) {
    const uint8_t *ends = w->ends + stretch * STRETCH;
    int32_t size = (int32_t)MIN(STRETCH, w->samples - stretch * STRETCH), count = 0;
    HL_EACH (team, i, size) count += end_is_final(ends[i]);
    count = (int32_t)team_sum(team, count);
    if (team.lane == 0) w->counts[stretch] = count;
}
SHARED_TEAM_KERNEL(window_count, EpisodeWindow, LANES)

HL_FN void window_fill(const EpisodeWindow *w, int64_t stretch, HlTeam team) {
    if (w->counts[stretch] == 0 && stretch > 0) return;
    int64_t after = counted(w, stretch + 1, stretches(w), team);
    if (stretch == 0 && team.lane == 0) {
        Tail tail = {*w->finished, w->counts[0] + after};
        w->tails[w->rank.index] = tail;
    }
    if (after >= w->size) return;

    Ending *endings = w->endings + (int64_t)w->rank.index * window_kept(w);
    int32_t *in_run = (int32_t *)team.scratch;
    int64_t begin = stretch * STRETCH;
    int32_t size = (int32_t)MIN(STRETCH, w->samples - begin), runs = DIVIDE_UP(size, RUN);
    HL_EACH (team, run, runs) {
        int32_t count = 0;
        for (int32_t i = run * RUN; i < MIN(size, (run + 1) * RUN); i++)
            count += end_is_final(w->ends[begin + i]);
        in_run[run] = count;
    }
    hl_sync(team);
    HL_EACH (team, run, runs) {
        if (in_run[run] == 0) continue;
        int64_t later = after;
        for (int32_t other = run; other < runs; other++) later += in_run[other];
        for (int64_t i = begin + run * RUN; i < begin + MIN(size, (run + 1) * RUN); i++) {
            if (!end_is_final(w->ends[i]) || --later >= w->size) continue;
            Ending ending = {w->episodes[i], (int32_t)(i / w->envs)};
            endings[later] = ending;
        }
    }
}
SHARED_TEAM_KERNEL(window_fill, EpisodeWindow, LANES)

// How many of the endings that a rank kept lie at or after this step.
HL_FN int32_t endings_since(const EpisodeWindow *w, int32_t rank, int32_t step) {
    const Ending *endings = w->endings + (int64_t)rank * window_kept(w);
    int32_t low = 0, high = (int32_t)MIN(w->tails[rank].count, window_kept(w));
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (endings[middle].step >= step) low = middle + 1;
        else high = middle;
    }
    return low;
}

// An item for each ending. Only the last `size` are written, so no place has two writers.
HL_FN void window_merge(const EpisodeWindow *w, int64_t index) {
    int32_t own = (int32_t)(index / window_kept(w));
    int64_t later = index % window_kept(w), total = w->tails[0].earlier;
    if (later >= w->tails[own].count) later = w->size;
    for (int32_t rank = w->rank.peers; rank >= 0 && later < w->size; rank--)
        if (rank != own) later += endings_since(w, rank, w->endings[index].step + (rank < own));
    if (later >= w->size && index > 0) return;
    for (int32_t rank = 0; rank <= w->rank.peers; rank++) total += w->tails[rank].count;
    if (later < w->size) w->ring[(total - 1 - later) % w->size] = w->endings[index].episode;
    if (index == 0) *w->finished = total;
}
SHARED_ITEM_KERNEL(window_merge, EpisodeWindow)

HL_FN void episodes_keep_firsts(const FirstsArgs *a, int64_t env) {
    for (int64_t i = env; i < a->steps * a->envs && a->firsts[env].length == 0; i += a->envs)
        if (end_is_final(a->ends[i])) a->firsts[env] = a->episodes[i];
}
ITEM_KERNEL(episodes_keep_firsts, FirstsArgs)

#if !HL_GPU
void window_plan(EpisodeWindow *window, Memory *memory) {
    buffer_persist(MEMORY_ADD(memory, window->ring, window->size), "episodes.latest", TENSOR_U8);
    buffer_persist(MEMORY_ADD(memory, window->finished, 1), "episodes.count", TENSOR_I64);
    MEMORY_ADD(memory, window->counts, stretches(window));
    int32_t ranks = rank_count(window->rank);
    MEMORY_ADD(memory, window->tails, ranks);
    MEMORY_ADD(memory, window->endings, (double)ranks * window_kept(window))->zeroed = true;
}

void window_pick(const EpisodeWindow *window, Queue *queue) {
    int32_t scratch = MAX(TEAM_SUM_SCRATCH, RUNS * sizeof(int32_t));
    Grid grid = grid_teams(stretches(window), LANES, scratch, 500);
    window_count_launch(queue, grid, window);
    window_fill_launch(queue, grid, window);
}

void window_update(const EpisodeWindow *window, Queue *queue) {
    int64_t endings = (int64_t)rank_count(window->rank) * window_kept(window);
    window_merge_launch(queue, grid_items(endings, 10), window);
}
#endif
