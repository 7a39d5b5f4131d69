#include "kernels/rl/episodes.h"

// A team takes a stretch of samples, and each of its lanes a run.
enum { RUN = 32, RUNS = 128, STRETCH = RUN * RUNS, LANES = 128 };

HL_FN int64_t stretches(const Window *w) { return DIVIDE_UP(w->samples, STRETCH); }

HL_FN int64_t counted(const Window *w, int64_t begin, int64_t end, HlTeam team) {
    double sum = 0;
    HL_EACH (team, i, end - begin) sum += w->counts[begin + i];
    return (int64_t)team_sum(team, sum);
}

HL_FN void window_count(const Window *w, int64_t stretch, HlTeam team) {
    const uint8_t *ends = w->ends + stretch * STRETCH;
    int32_t size = (int32_t)MIN(STRETCH, w->samples - stretch * STRETCH), count = 0;
    HL_EACH (team, i, size) count += ends[i] != END_NONE;
    count = (int32_t)team_sum(team, count);
    if (team.lane == 0) w->counts[stretch] = count;
}
TEAM_KERNEL(window_count, Window, LANES)

// Only the last `size` episodes are written, so no place in the ring has two writers.
HL_FN void window_fill(const Window *w, int64_t stretch, HlTeam team) {
    if (w->counts[stretch] == 0) return;
    int64_t after = counted(w, stretch + 1, stretches(w), team);
    if (after >= w->size) return;
    int64_t before = *w->finished + counted(w, 0, stretch, team);
    int64_t oldest = before + w->counts[stretch] + after - w->size;

    int32_t *in_run = (int32_t *)team.scratch;
    int64_t begin = stretch * STRETCH;
    int32_t size = (int32_t)MIN(STRETCH, w->samples - begin), runs = DIVIDE_UP(size, RUN);
    HL_EACH (team, run, runs) {
        int32_t count = 0;
        for (int32_t i = run * RUN; i < MIN(size, (run + 1) * RUN); i++)
            count += w->ends[begin + i] != END_NONE;
        in_run[run] = count;
    }
    hl_sync(team);
    HL_EACH (team, run, runs) {
        if (in_run[run] == 0) continue;
        int64_t number = before;
        for (int32_t earlier = 0; earlier < run; earlier++) number += in_run[earlier];
        for (int32_t i = run * RUN; i < MIN(size, (run + 1) * RUN); i++) {
            if (w->ends[begin + i] == END_NONE) continue;
            if (number >= oldest) w->ring[number % w->size] = w->episodes[begin + i];
            number++;
        }
    }
}
TEAM_KERNEL(window_fill, Window, LANES)

HL_FN void window_advance(const Window *w, int64_t index, HlTeam team) {
    int64_t count = counted(w, 0, stretches(w), team);
    if (team.lane == 0) w->finished[index] += count;
}
TEAM_KERNEL(window_advance, Window, LANES)

HL_FN void episodes_keep_firsts(const FirstsArgs *a, int64_t env) {
    for (int64_t i = env; i < a->steps * a->envs && a->firsts[env].length == 0; i += a->envs)
        if (a->ends[i] != END_NONE) a->firsts[env] = a->episodes[i];
}
ITEM_KERNEL(episodes_keep_firsts, FirstsArgs)

#if !HL_GPU
void window_plan(Window *window, Memory *memory) {
    buffer_persist(MEMORY_ADD(memory, window->ring, window->size), "episodes.latest", TENSOR_U8);
    buffer_persist(MEMORY_ADD(memory, window->finished, 1), "episodes.count", TENSOR_I64);
    MEMORY_ADD(memory, window->counts, stretches(window));
}

void window_update(const Window *window, Queue *queue) {
    int32_t scratch = MAX(TEAM_SUM_SCRATCH, RUNS * sizeof(int32_t));
    Grid grid = grid_teams(stretches(window), LANES, scratch, 500);
    window_count_launch(queue, grid, window);
    window_fill_launch(queue, grid, window);
    window_advance_launch(queue, grid_teams(1, 32, scratch, 1), window);
}
#endif
