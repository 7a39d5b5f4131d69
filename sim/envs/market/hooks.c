// From the market's options to bars and their features on a device.
//
// The EnvConfig's options have the span of its split. The device holds the bars up to the end of
// that or of the validation split, so an ordinary run cannot reach those of the test split.
#include "sim/envs/hooks.h"

#include <stdio.h>

#include "base/file.h"
#include "sim/envs/market/features.h"
#include "sim/envs/market/history.h"
#include "sim/vec_env.h"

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

static json_t *setting(const EnvConfig *env_config, const char *key) {
    json_t *value = json_object_get(env_config->resolved, key);
    return json_is_null(value) ? NULL : value;
}

// A list of names is as good as one text with commas between them.
static void join_columns(EnvConfig *env_config) {
    json_t *names = setting(env_config, "columns"), *name;
    char text[4096] = "";
    size_t index, used = 0;
    json_array_foreach (names, index, name) {
        if (!json_is_string(name) || used >= sizeof text) return;
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", index ? "," : "",
                                 json_string_value(name));
    }
    if (used > 0 && used < sizeof text)
        json_object_set_new(env_config->resolved, "columns", text_json_string(text));
}

static bool check_source(const EnvConfig *env_config, const char *prefix, Error *error) {
    static const char *const filed[] = {"csv",     "columns", "date_format",
                                        "decimal", "splits",  "symbol"};
    static const char *const invented[] = {"series", "bars", "series_seed"};
    bool has_file = setting(env_config, "csv") != NULL;
    for (int i = 0; i < COUNT_OF(filed); i++) {
        const json_t *value = setting(env_config, filed[i]);
        if (value && !json_is_string(value))
            return FAIL_INPUT(error, "%s%s must be text, not %s; put it in quotes", prefix,
                              filed[i], text_value(value).text);
        if (value && !has_file)
            return FAIL_INPUT(error, "%s%s describes a price file; name one with %scsv", prefix,
                              filed[i], prefix);
    }
    for (int i = 0; has_file && i < COUNT_OF(invented); i++)
        if (setting(env_config, invented[i]))
            return FAIL_INPUT(error,
                              "%s%s describes a synthetic series, and %scsv names a file; make one "
                              "of them null",
                              prefix, invented[i], prefix);
    return true;
}

static History *load_history(EnvConfig *env_config, const char *prefix, Error *error) {
    const MarketOptions *o = env_config->options;
    const char *path = json_string_value(setting(env_config, "csv"));
    if (!path)
        return history_invent(o->series == SERIES_WALK ? SERIES_WALK : SERIES_PATTERN,
                              o->bars ? o->bars : SYNTHETIC_BARS, (uint64_t)o->series_seed, error);
    PriceFormat format = {.columns = json_string_value(setting(env_config, "columns")),
                          .date_format = json_string_value(setting(env_config, "date_format")),
                          .decimal = json_string_value(setting(env_config, "decimal")),
                          .splits = json_string_value(setting(env_config, "splits")),
                          .symbol = json_string_value(setting(env_config, "symbol")),
                          .prefix = prefix};
    History *history = history_read(path, format, &env_config->warning, error);
    if (!history) return NULL;
    env_config->file =
        (EnvFile){"csv", .size = history_bytes(history->count), .copy = HISTORY_FILE};
    snprintf(env_config->file.identity.text, sizeof env_config->file.identity.text,
             "%lld bars with checksum %08llx", (long long)history->count,
             (unsigned long long)history->checksum);
    return history;
}

static bool open_market(EnvConfig *env_config, const char *prefix, bool preprocesses,
                        Error *error) {
    (void)preprocesses;
    MarketOptions *o = env_config->options;
    join_columns(env_config);
    if (!check_source(env_config, prefix, error)) return false;
    if (env_config->spaces_only) return true;
    History *history = load_history(env_config, prefix, error);
    if (!history) return false;
    env_config->file.bytes = (char *)history;
    const char *path = json_string_value(setting(env_config, "csv"));
    if (history->count < fewest_bars())
        return FAIL_INPUT(error,
                          "%.500s has %lld bars, and the market needs at least %lld: its features "
                          "look back over %d, which must leave a step in the train split",
                          path ? path : "the synthetic series", (long long)history->count,
                          (long long)fewest_bars(), MARKET_WARM_UP);
    o->quantile = normal_quantile(o->confidence_interval);
    o->span = span_of(o->split, history->count);
    o->history = history->bars;
    env_config->earliest_truncation = 1;
    return true;
}

static int64_t bars_in_all(const EnvConfig *env_config) {
    return ((const History *)env_config->file.bytes)->count;
}

static int64_t bars_on_device(const EnvConfig *env_config) {
    const MarketOptions *o = env_config->options;
    return 1 + MAX(o->span.last, span_of(SPLIT_VALIDATION, bars_in_all(env_config)).last);
}

static void plan_market(VecEnv *vec_env, Memory *memory) {
    const EnvConfig *env_config = vec_env->env_config;
    MarketOptions *o = env_config->options;
    int64_t count = bars_on_device(env_config);
    vec_env_plan_shared_data(vec_env, o->history, (size_t)count * sizeof(Bar),
                             market_features_bytes(count), memory);
    if (env_config->keeps_ledger) MEMORY_ADD(memory, o->ledger, 1 + o->span.last - o->span.first);
}

static void upload_market(VecEnv *vec_env, void *options, Queue *queue) {
    const EnvConfig *env_config = vec_env->env_config;
    MarketOptions *o = options;
    SharedEnvData *shared_data = vec_env->shared_data;
    if (!shared_data->ready)
        market_features_compute(queue, shared_data->given, bars_on_device(env_config),
                                shared_data->made);
    shared_data->ready = true;
    o->history = shared_data->given;
    o->rows = shared_data->made;

    bool validates = vec_env->scores && !env_config->under_check;
    if (validates) o->span = span_of(SPLIT_VALIDATION, bars_in_all(env_config));
    vec_env->whole = vec_env->scores || env_config->under_check || o->split == SPLIT_VALIDATION ||
                     o->split == SPLIT_TEST;
    if (validates || (vec_env->whole && !setting(env_config, "max_episode_steps")))
        vec_env->batch.time_limit = 0;
    // Episodes have room for their whole length, as long as half of the bars remain to start at.
    int32_t steps = o->span.last - o->span.first;
    o->starts =
        vec_env->whole ? 1 : 1 + steps - MIN(vec_env->batch.time_limit, DIVIDE_UP(steps, 2));
}

const EnvHostHooks market_hooks = {
    .open = open_market, .plan = plan_market, .upload = upload_market, .backtests = true};
