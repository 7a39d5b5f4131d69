// What a trader sees of the prices. The peer test holds every indicator against the package `ta`.
#include "tests/support/markets.h"

// The kernels work in stretches of 1,024 bars, so this is two and a part.
enum { BARS = 2200 };

static bool same_row(const MarketRow *a, const MarketRow *b) {
    return memcmp((const char *)a, (const char *)b, offsetof(MarketRow, unused)) == 0;
}

TEST(features_give_the_cpu_s_bits) {
    TestVecEnv *found = test_market(t, t->queue, "bars: 2200, split: all");
    TestVecEnv *expected = test_market(t, t->cpu, "bars: 2200, split: all");
    CHECK_OK(found && expected);
    const MarketRow *one = test_market_rows(t, found, BARS);
    const MarketRow *other = test_market_rows(t, expected, BARS);
    for (int i = MARKET_WARM_UP; i < BARS; i++)
        CHECK_THAT(same_row(one + i, other + i), "bar %d", i);
}

// Far outside the earlier range, so that any leak into the scaling would show.
static Bar *rewritten_after(Test *t, int32_t last, int32_t count) {
    Bar *bars = test_bars(t, count, 1);
    const Bar *other = test_bars(t, count, 2);
    for (int32_t i = last + 1; i < count; i++) {
        double k = i % 2 ? 50 : 0.02;
        const Bar *b = &other[i];
        bars[i] =
            (Bar){b->time, k * b->open, k * b->high, k * b->low, k * b->close, k * b->volume, 0};
    }
    return bars;
}

TEST(later_bars_change_no_observation) {
    enum { COUNT = 120 };
    static const int32_t lasts[] = {MARKET_WARM_UP, 53, 90};
    for (int k = 0; k < COUNT_OF(lasts); k++) {
        const char *options = "slippage: 0.01";
        TestVecEnv *a = test_market_on(t, t->queue, test_bars(t, COUNT, 1), COUNT, options);
        TestVecEnv *b =
            test_market_on(t, t->queue, rewritten_after(t, lasts[k], COUNT), COUNT, options);
        CHECK_OK(a && b);
        size_t bytes = sizeof(float) * (size_t)a->env_config.obs.inputs;
        for (int32_t bar = MARKET_WARM_UP; bar <= lasts[k]; bar++) {
            CHECK_THAT(!memcmp((char *)a->observations, b->observations, bytes), "bar %d", bar);
            CHECK(a->outcomes->reward == b->outcomes->reward);
            HlAction action = {bar * 5 % MARKET_ACTIONS};
            CHECK_OK(test_vec_env_step(t, a, &action) && test_vec_env_step(t, b, &action));
        }
        CHECK(memcmp((char *)a->observations, b->observations, bytes) != 0);
    }
}

TEST(neither_later_bars_nor_their_number_change_a_row) {
    static const int32_t lasts[] = {1023, 1024, 1100};
    TestVecEnv *whole = test_market_on(t, t->queue, test_bars(t, BARS, 1), BARS, "");
    CHECK_OK(whole);
    const MarketRow *expected = test_market_rows(t, whole, BARS);
    for (int k = 0; k < COUNT_OF(lasts); k++) {
        int32_t count = lasts[k] + 2 + 40 * k;
        TestVecEnv *s = test_market_on(t, t->queue, rewritten_after(t, lasts[k], count), count, "");
        CHECK_OK(s);
        const MarketRow *rows = test_market_rows(t, s, count);
        for (int i = MARKET_WARM_UP; i <= lasts[k] + 1; i++)
            CHECK_THAT(same_row(rows + i, expected + i) == (i <= lasts[k]), "bar %d", i);
    }
}

// One of each kind: a difference, an average, a total, a product and a window.
TEST(features_follow_one_plain_pass_over_the_history) {
    static const Feature checked[] = {FEATURE_CLOSE, FEATURE_RSI, FEATURE_ON_BALANCE,
                                      FEATURE_NEGATIVE_VOLUME, FEATURE_BOLLINGER_MIDDLE};
    const Bar *bars = test_bars(t, BARS, 3);
    TestVecEnv *s = test_market_on(t, t->queue, bars, BARS, "");
    CHECK_OK(s);
    const MarketRow *rows = test_market_rows(t, s, BARS);
    double gain = 0, loss = 0, balance = bars[0].volume, index = 1000, low[5], high[5];
    for (int i = 1; i < BARS; i++) {
        double change = bars[i].close - bars[i - 1].close,
               growth = bars[i].close / bars[i - 1].close;
        gain += (fmax(change, 0) - gain) / 14;
        loss += (fmax(-change, 0) - loss) / 14;
        balance += change < 0 ? -bars[i].volume : bars[i].volume;
        if (bars[i].volume < bars[i - 1].volume) index *= growth;
        if (i < MARKET_WARM_UP) continue;
        double raw[] = {log(growth), 100 - 100 / (1 + gain / loss), balance, index, 0};
        for (int back = 0; back < 20; back++) raw[4] += bars[i - back].close / 20;
        for (int j = 0; j < COUNT_OF(checked); j++) {
            low[j] = i == MARKET_WARM_UP ? raw[j] : fmin(low[j], raw[j]);
            high[j] = i == MARKET_WARM_UP ? raw[j] : fmax(high[j], raw[j]);
            double range = high[j] - low[j];
            // Features are floats before they are scaled.
            CHECK_NEAR(rows[i].features[checked[j]], range > 0 ? (raw[j] - low[j]) / range : 0,
                       range > 0 ? 1e-6 + 3e-7 * fabs(raw[j]) / range : 0);
        }
    }
}

// Returns that follow each other, so that the gradient is large and every horizon differs.
TEST(the_forecast_is_the_least_squares_fit_with_its_interval) {
    enum { AHEAD = 13 };
    Bar *bars = test_bars(t, BARS, 4);
    const float *noise = test_random(t, BARS, 0.01f, 5);
    double y[BARS] = {0};
    for (int i = 1; i < BARS; i++) {
        y[i] = -0.8 * y[i - 1] + noise[i];
        bars[i].open = bars[i].high = bars[i].low = bars[i].close = bars[i - 1].close * exp(y[i]);
    }
    TestVecEnv *s =
        test_market_on(t, t->queue, bars, BARS, "forecast_len: 13, confidence_interval: 0.8");
    CHECK_OK(s);
    CHECK(s->env_config.obs.inputs == 49 + 3 * AHEAD);
    Trader *trader = test_vec_env_states(t, s);
    for (int bar = MARKET_WARM_UP; bar < BARS; bar += 179) {
        trader->bar = bar;
        CHECK_OK(
            queue_upload(t->queue, s->vec_env.batch.instances, trader, sizeof *trader, &t->error));
        vec_env_observe(&s->vec_env, t->queue);
        const float *seen = test_fetch(t, s->vec_env.batch.observations + OBSERVED_FORECAST,
                                       3 * AHEAD * sizeof *seen);
        double cross = 0, squares = 0, residuals = 0, variance = 0;
        for (int j = 2; j <= bar; j++) cross += y[j] * y[j - 1], squares += y[j - 1] * y[j - 1];
        double grad = cross / squares, mean = y[bar];
        for (int j = 2; j <= bar; j++) residuals += pow(y[j] - grad * y[j - 1], 2) / (bar - 1);
        for (int h = 0; h < AHEAD; h++) {
            mean *= grad;
            variance = grad * grad * variance + residuals;
            CHECK_NEAR(seen[h], mean, 1e-8);
            CHECK_NEAR(seen[AHEAD + 2 * h], mean - 1.2815515655 * sqrt(variance), 2e-8);
            CHECK_NEAR(seen[AHEAD + 2 * h + 1], mean + 1.2815515655 * sqrt(variance), 2e-8);
        }
    }
}

TEST(a_bar_without_volume_is_no_spike_and_leaves_the_prices_features_alone) {
    enum { COUNT = 300, EMPTY = 200 };
    Bar *bars = test_bars(t, COUNT, 6);
    TestVecEnv *plain = test_market_on(t, t->queue, bars, COUNT, "");
    bars[EMPTY].volume = 0;
    TestVecEnv *holed = test_market_on(t, t->queue, bars, COUNT, "");
    CHECK_OK(plain && holed);
    const MarketRow *a = test_market_rows(t, plain, COUNT), *b = test_market_rows(t, holed, COUNT);
    for (int i = EMPTY; i < COUNT; i++)
        for (int j = 0; j < FEATURES; j++) {
            bool volume = j == FEATURE_VOLUME || j == FEATURE_QUOTE_VOLUME;
            if (volume || j == FEATURE_EASE) {
                if (i > EMPTY + 20) CHECK_NEAR(b[i].features[j], a[i].features[j], 0.1);
            } else if (j != FEATURE_MONEY_FLOW &&
                       (j < FEATURE_ACCUMULATION || j >= FEATURE_RETURN)) {
                CHECK(b[i].features[j] == a[i].features[j]);
            }
        }
}

// Flat and untraded at first, then moving by a hair, and then by factors that no float holds.
TEST(the_strangest_prices_give_finite_observations_and_rewards) {
    enum { COUNT = 130, FLAT = 90 };
    Bar *bars = test_bars(t, COUNT, 7);
    for (int i = 0; i < COUNT; i++) {
        double price = i < FLAT                       ? 0.1
                       : i == FLAT                    ? 0.1 + 1e-15
                       : i < FLAT + 5 || i > FLAT + 9 ? 1e-29
                                                      : 1e29;
        bars[i] = (Bar){bars[i].time, price, price, price, price, i < FLAT ? 0 : price, 0};
    }
    static const char *const options[] = {"reward_func: sortino, forecast_len: 200",
                                          "reward_func: omega", "reward_func: calmar"};
    for (int k = 0; k < COUNT_OF(options); k++) {
        TestVecEnv *s = test_market_on(t, t->queue, bars, COUNT, options[k]);
        CHECK_OK(s);
        for (int bar = MARKET_WARM_UP; s->outcomes->done == DONE_NONE; bar++) {
            for (int j = 0; j < s->env_config.obs.inputs; j++) CHECK(isfinite(s->observations[j]));
            for (int j = 0; j < FEATURES; j++)
                CHECK(s->observations[j] >= 0 && s->observations[j] <= (bar >= FLAT));
            CHECK_OK(test_vec_env_step(t, s, &(HlAction){bar <= FLAT ? 8 : 0}));
            CHECK_THAT(isfinite(s->outcomes->reward), "%s, at bar %d", options[k], bar);
        }
        CHECK(s->outcomes->episode.length >= FLAT + 10 - MARKET_WARM_UP);
    }
}
