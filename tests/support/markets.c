#include "tests/support/markets.h"

#include <stdlib.h>

Bar *test_bars(Test *t, int32_t count, uint64_t seed) {
    History *history = history_invent(SERIES_WALK, count, seed, &t->error);
    if (!history) abort();
    test_defer(t, free, history);
    return history->bars;
}

TestVecEnv *test_market(Test *t, Queue *queue, const char *options) {
    char mapping[2 * PATH_MAX];
    snprintf(mapping, sizeof mapping, "{%s}", options);
    TestVecEnv *s = test_vec_env(t, queue, "market", mapping, 1, 0);
    if (!s) return NULL;
    s->env_config.under_check = true;
    if (!vec_env_open(&s->vec_env, queue, &t->error)) return NULL;
    vec_env_start(&s->vec_env, queue, 0, 0);
    size_t bytes = sizeof(float) * (size_t)s->env_config.obs.words;
    return queue_download(queue, s->observations, s->vec_env.batch.observations, bytes, &t->error)
               ? s
               : NULL;
}

TestVecEnv *test_market_on(Test *t, Queue *queue, const Bar *bars, int32_t count,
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

const MarketRow *test_market_rows(Test *t, const TestVecEnv *s, int32_t count) {
    size_t bytes = sizeof(MarketRow) * (size_t)count;
    MarketRow *rows = test_allocate(t, bytes);
    if (!queue_download(s->queue, rows, s->vec_env.shared_data->made, bytes, &t->error)) abort();
    return rows;
}
