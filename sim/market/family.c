// From the market's options to bars and their features on a device.
//
// The task's own options have the span of its split. The device holds the bars up to the end of
// that or of the validation split, so an ordinary run cannot reach those of the test split.
#include "sim/market/family.h"

#include <stdio.h>

#include "base/file.h"
#include "sim/market/features.h"
#include "sim/market/history.h"
#include "sim/sim.h"

enum { SYNTHETIC_BARS = 10000 };

// The last fifth is for the test, and the last fifth of the rest for validation.
static MarketSpan span_of(MarketSplit split, int64_t count) {
    int64_t edges[] = {MARKET_WARM_UP, count * 4 / 5 * 4 / 5, count * 4 / 5, count};
    return split == SPLIT_ALL ? (MarketSpan){MARKET_WARM_UP, (int32_t)count - 1}
                              : (MarketSpan){(int32_t)edges[split], (int32_t)edges[split + 1] - 1};
}

// Every split then has at least one step.
static int64_t fewest_bars(void) {
    int64_t count = MARKET_WARM_UP;
    while (span_of(SPLIT_TRAIN, count).last <= MARKET_WARM_UP) count++;
    return count;
}

// The z within which a standard normal number lies with this probability, by bisection.
static float normal_quantile(double probability) {
    double low = 0, high = 10;
    for (int i = 0; i < 50; i++) {
        double middle = (low + high) / 2;
        *(erf(middle / sqrt(2)) < probability ? &low : &high) = middle;
    }
    return (float)low;
}

static json_t *setting(const Task *task, const char *key) {
    json_t *value = json_object_get(task->resolved, key);
    return json_is_null(value) ? NULL : value;
}

// A list of names is as good as one text with commas between them.
static void join_columns(Task *task) {
    json_t *names = setting(task, "columns"), *name;
    char text[4096] = "";
    size_t index, used = 0;
    json_array_foreach (names, index, name) {
        if (!json_is_string(name) || used >= sizeof text) return;
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", index ? "," : "",
                                 json_string_value(name));
    }
    if (used > 0 && used < sizeof text)
        json_object_set_new(task->resolved, "columns", text_json_string(text));
}

static bool check_source(const Task *task, const char *prefix, Error *error) {
    static const char *const filed[] = {"csv",     "columns", "date_format",
                                        "decimal", "splits",  "symbol"};
    static const char *const invented[] = {"series", "bars", "series_seed"};
    bool has_file = setting(task, "csv") != NULL;
    for (int i = 0; i < COUNT_OF(filed); i++) {
        const json_t *value = setting(task, filed[i]);
        if (value && !json_is_string(value))
            return FAIL_INPUT(error, "%s%s must be text, not %s; put it in quotes", prefix,
                              filed[i], text_value(value).text);
        if (value && !has_file)
            return FAIL_INPUT(error, "%s%s describes a price file; name one with %scsv", prefix,
                              filed[i], prefix);
    }
    for (int i = 0; has_file && i < COUNT_OF(invented); i++)
        if (setting(task, invented[i]))
            return FAIL_INPUT(error,
                              "%s%s describes a synthetic series, and %scsv names a file; make one "
                              "of them null",
                              prefix, invented[i], prefix);
    return true;
}

static History *load_history(Task *task, const char *prefix, Error *error) {
    const MarketOptions *o = task->options;
    const char *path = json_string_value(setting(task, "csv"));
    if (!path)
        return history_invent(o->series == SERIES_WALK ? SERIES_WALK : SERIES_PATTERN,
                              o->bars ? o->bars : SYNTHETIC_BARS, (uint64_t)o->series_seed, error);
    PriceFormat format = {.columns = json_string_value(setting(task, "columns")),
                          .date_format = json_string_value(setting(task, "date_format")),
                          .decimal = json_string_value(setting(task, "decimal")),
                          .splits = json_string_value(setting(task, "splits")),
                          .symbol = json_string_value(setting(task, "symbol")),
                          .prefix = prefix};
    History *history = history_read(path, format, &task->warning, error);
    if (!history) return NULL;
    task->file = (TaskFile){"csv", .size = history_bytes(history->count), .copy = HISTORY_FILE};
    snprintf(task->file.identity.text, sizeof task->file.identity.text,
             "%lld bars with checksum %08llx", (long long)history->count,
             (unsigned long long)history->checksum);
    return history;
}

static bool open_market(Task *task, const char *prefix, bool preprocesses, Error *error) {
    (void)preprocesses;
    MarketOptions *o = task->options;
    join_columns(task);
    if (!check_source(task, prefix, error)) return false;
    if (task->outline) return true;
    History *history = load_history(task, prefix, error);
    if (!history) return false;
    task->file.bytes = (char *)history;
    const char *path = json_string_value(setting(task, "csv"));
    if (history->count < fewest_bars())
        return FAIL_INPUT(error,
                          "%.500s has %lld bars, and the market needs at least %lld: its features "
                          "look back over %d, which must leave a step in the train split",
                          path ? path : "the synthetic series", (long long)history->count,
                          (long long)fewest_bars(), MARKET_WARM_UP);
    o->quantile = normal_quantile(o->confidence_interval);
    o->span = span_of(o->split, history->count);
    o->history = history->bars;
    task->earliest_cut = 1;
    return true;
}

static int64_t bars_in_all(const Task *task) { return ((const History *)task->file.bytes)->count; }

static int64_t bars_on_device(const Task *task) {
    const MarketOptions *o = task->options;
    return 1 + MAX(o->span.last, span_of(SPLIT_VALIDATION, bars_in_all(task)).last);
}

static void plan_market(Sim *sim, Memory *memory) {
    const Task *task = sim->task;
    MarketOptions *o = task->options;
    int64_t count = bars_on_device(task);
    sim_plan_depot(sim, o->history, (size_t)count * sizeof(Bar), market_features_bytes(count),
                   memory);
    if (task->keeps_ledger) MEMORY_ADD(memory, o->ledger, 1 + o->span.last - o->span.first);
}

static void furnish_market(Sim *sim, void *options, Queue *queue) {
    const Task *task = sim->task;
    MarketOptions *o = options;
    Depot *depot = sim->depot;
    if (!depot->ready)
        market_features_compute(queue, depot->given, bars_on_device(task), depot->made);
    depot->ready = true;
    o->history = depot->given;
    o->rows = depot->made;

    bool validates = sim->scores && !task->examined;
    if (validates) o->span = span_of(SPLIT_VALIDATION, bars_in_all(task));
    sim->whole =
        sim->scores || task->examined || o->split == SPLIT_VALIDATION || o->split == SPLIT_TEST;
    if (validates || (sim->whole && !setting(task, "max_episode_steps"))) sim->batch.time_limit = 0;
    // Episodes have room for their whole length, as long as half of the bars remain to start at.
    int32_t steps = o->span.last - o->span.first;
    o->starts = sim->whole ? 1 : 1 + steps - MIN(sim->batch.time_limit, DIVIDE_UP(steps, 2));
}

const Family market_family = {
    .open = open_market, .plan = plan_market, .furnish = furnish_market, .backtests = true};
