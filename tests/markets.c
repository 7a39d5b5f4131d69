#include "tests/markets.h"

#include <stdlib.h>

Bar *test_bars(Test *t, int32_t count, uint64_t seed) {
    History *history = history_invent(SERIES_WALK, count, seed, &t->error);
    if (!history) abort();
    test_defer(t, free, history);
    return history->bars;
}

TestSim *test_market(Test *t, Queue *queue, const char *options) {
    char mapping[2 * PATH_MAX];
    snprintf(mapping, sizeof mapping, "{%s}", options);
    TestSim *s = test_sim(t, queue, "market", mapping, 1, 0);
    if (!s) return NULL;
    s->task.examined = true;
    if (!sim_open(&s->sim, queue, &t->error)) return NULL;
    sim_start(&s->sim, queue, 0, 0);
    size_t bytes = sizeof(float) * (size_t)s->task.view.words;
    return queue_download(queue, s->views, s->sim.batch.views, bytes, &t->error) ? s : NULL;
}

TestSim *test_market_on(Test *t, Queue *queue, const Bar *bars, int32_t count,
                        const char *options) {
    Path path = path_join(t->folder.text, "prices.csv");
    FILE *file = fopen(path.text, "w");
    if (!file) abort();
    fprintf(file, "time,open,high,low,close,volume\n");
    for (const Bar *b = bars; b < bars + count; b++)
        fprintf(file, "%s,%.17g,%.17g,%.17g,%.17g,%.17g\n", prices_time_text(b->time).text, b->open,
                b->high, b->low, b->close, b->volume);
    fclose(file);
    char all[PATH_MAX + 512];
    snprintf(all, sizeof all, "csv: '%s', splits: raw, split: all, %.400s", path.text, options);
    return test_market(t, queue, all);
}

const MarketRow *test_market_rows(Test *t, const TestSim *s, int32_t count) {
    size_t bytes = sizeof(MarketRow) * (size_t)count;
    MarketRow *rows = test_allocate(t, bytes);
    if (!queue_download(s->queue, rows, s->sim.depot->made, bytes, &t->error)) abort();
    return rows;
}
