// The market's orders, rewards, episodes and splits.
#include "tests/support/markets.h"

enum { BUY_ALL = 0, HOLD = 8, BARS = 200 };

static Trader trader_of(Test *t, const TestVecEnv *s) {
    return *(Trader *)test_vec_env_states(t, s);
}

// Of the last `count` steps, from the net worths that end at `worth`.
static double reference_reward(const char *name, const double *worth, int count, double floor) {
    double gains = 0, losses = 0, squares = 0, drawdown = 0;
    for (int i = 0; i < count; i++) {
        double change = worth[-i] / worth[-i - 1] - 1;
        if (change > 0) gains += change;
        else losses -= change, squares += change * change;
        for (int earlier = i + 1; earlier <= count; earlier++)
            drawdown = fmax(drawdown, 1 - worth[-i] / worth[-earlier]);
    }
    if (!strcmp(name, "profit")) return worth[0] / worth[-1] - 1;
    if (!strcmp(name, "omega")) return gains / fmax(losses, floor);
    if (!strcmp(name, "calmar")) return (worth[0] / worth[-count] - 1) / fmax(drawdown, floor);
    return (gains - losses) / count / fmax(sqrt(squares / count), floor);
}

static void check_accounts(Test *t, const char *reward, int window) {
    const double fee = 0.001;
    char options[200];
    snprintf(options, sizeof options,
             "reward_func: %s, reward_window: %d, risk_floor: 0.0005, commission: 0.001, "
             "initial_balance: 500, forecast_len: 2",
             reward, window);
    const Bar *bars = test_bars(t, BARS, 8);
    TestVecEnv *s = test_market_on(t, t->queue, bars, BARS, options);
    CHECK_OK(s);
    HlRng rng = hl_rng((uint64_t)window, 255, 0, 0);
    double cash = 500, units = 0, worth[BARS] = {[MARKET_WARM_UP] = 500};
    for (int i = MARKET_WARM_UP + 1; i < BARS; i++) {
        HlAction action = {hl_rng_below(&rng, MARKET_ACTIONS)};
        double share = 1.0 / (action.choice % 4 + 1);
        double cost = action.choice / 4 == 0 ? share * cash : 0;
        double sold = action.choice / 4 == 1 ? share * units : 0;
        double bought = cost / (bars[i].open * (1 + fee)),
               proceeds = sold * bars[i].open * (1 - fee);
        cash += proceeds - cost;
        units += bought - sold;
        worth[i] = cash + units * bars[i].close;

        CHECK_OK(test_vec_env_step(t, s, &action));
        Trader trader = trader_of(t, s);
        CHECK_NEAR(trader.account.cash, cash, 1e-9);
        CHECK_NEAR(trader.account.units, units, 1e-11);
        CHECK_NEAR(trader.worth, worth[i], 1e-9);
        double expected =
            reference_reward(reward, worth + i, MIN(i - MARKET_WARM_UP, window), 0.0005);
        CHECK_NEAR(s->outcomes->reward, expected,
                   1e-5 * fabs(expected) + (window > 1 ? 1e-5 : 1e-9));
        CHECK(s->outcomes->done == (i == BARS - 1 ? DONE_TRUNCATED : DONE_NONE));
        double seen[] = {cash, bought * bars[i].close, cost, sold * bars[i].close, proceeds};
        CHECK_NEAR(s->observations[OBSERVED_POSITION], units * bars[i].close / worth[i], 1e-6);
        for (int j = 0; j < COUNT_OF(seen); j++)
            CHECK_NEAR(s->observations[OBSERVED_FORECAST + 6 + j], seen[j] / worth[i], 1e-6);
    }
}

TEST(accounts_and_rewards_follow_a_plain_reference) {
    check_accounts(t, "profit", 1);
    check_accounts(t, "sortino", 2);
    check_accounts(t, "sortino", MARKET_LONGEST_WINDOW);
    check_accounts(t, "omega", 7);
    check_accounts(t, "calmar", 20);
}

// Flat at 100 until the first usable bar, after which these closes follow. Nothing jumps overnight.
static const Bar *bars_closing_at(Test *t, double first, double later) {
    Bar *bars = test_bars(t, BARS, 0);
    for (int i = 0; i < BARS; i++) {
        double open = i ? bars[i - 1].close : 100;
        double close = i <= MARKET_WARM_UP ? 100 : i == MARKET_WARM_UP + 1 ? first : later;
        bars[i] = (Bar){bars[i].time, open, fmax(open, close), fmin(open, close), close, 1, 0};
    }
    return bars;
}

TEST(a_signal_does_not_earn_the_bar_that_produced_it) {
    TestVecEnv *s = test_market_on(t, t->queue, bars_closing_at(t, 110, 99), BARS,
                                   "commission: 0, initial_balance: 110, reward_func: profit");
    CHECK_OK(s && test_vec_env_step(t, s, &(HlAction){HOLD}) &&
             test_vec_env_step(t, s, &(HlAction){BUY_ALL}));
    Trader trader = trader_of(t, s);
    CHECK(trader.account.units == 1 && trader.worth - 110 == -11);
    CHECK_NEAR(s->outcomes->reward, -0.1, 1e-8);
}

TEST(ruin_is_terminal_and_buying_without_cash_is_no_trade) {
    TestVecEnv *s = test_market_on(t, t->queue, bars_closing_at(t, 10.5, 9.5), BARS, "");
    CHECK_OK(s && test_vec_env_step(t, s, &(HlAction){BUY_ALL}));
    CHECK(s->outcomes->done == DONE_NONE);
    CHECK_OK(test_vec_env_step(t, s, &(HlAction){BUY_ALL}));
    CHECK(s->outcomes->done == DONE_TERMINATED && trader_of(t, s).trades == 1);
}

TEST(slippage_is_adverse_and_uniform_up_to_its_option) {
    TestVecEnv *s = test_market_on(t, t->queue, bars_closing_at(t, 100, 100), BARS,
                                   "commission: 0, slippage: 0.01");
    CHECK_OK(s);
    double worth = 10000, sum = 0, most = 0;
    for (int i = 0; i < 140; i++) {
        CHECK_OK(test_vec_env_step(t, s, &(HlAction){i % 2 * 4}));
        double now = trader_of(t, s).worth, slip = i % 2 ? 1 - now / worth : worth / now - 1;
        CHECK(slip > 0 && slip < 0.01);
        worth = now, sum += slip, most = fmax(most, slip);
    }
    CHECK_NEAR(sum / 140, 0.005, 0.001);
    CHECK(most > 0.0095);
}

TEST(the_splits_are_contiguous_and_the_test_split_stays_off_the_device) {
    static const struct {
        const char *options;
        int32_t first, last, held;
    } splits[] = {{"bars: 203", MARKET_WARM_UP, 128, 162},
                  {"bars: 203, split: validation", 129, 161, 162},
                  {"bars: 203, split: test", 162, 202, 203},
                  {"bars: 85", MARKET_WARM_UP, MARKET_WARM_UP + 1, 68}};
    for (int k = 0; k < COUNT_OF(splits); k++) {
        TestVecEnv *s = test_market(t, t->queue, splits[k].options);
        CHECK_OK(s);
        CHECK(trader_of(t, s).bar == splits[k].first);
        while (s->outcomes->done == DONE_NONE)
            CHECK_OK(test_vec_env_step_unseen(t, s, &(HlAction){HOLD}));
        CHECK(trader_of(t, s).bar == splits[k].last);
        double bytes = 0;
        for (int i = 0; i < s->memory.count; i++)
            if (s->memory.buffers[i]->initial) bytes += s->memory.buffers[i]->bytes;
        CHECK(bytes == (double)sizeof(Bar) * splits[k].held);
    }
    CHECK_REFUSED(test_market_on(t, t->queue, test_bars(t, 84, 0), 84, ""),
                  "prices.csv has 84 bars, and the market needs at least 85");
}

TEST(training_starts_at_every_bar_that_leaves_room_for_an_episode) {
    enum { ENVS = 500, LENGTH = 16, LAST = 95 };
    TestVecEnv *s =
        test_vec_env(t, t->queue, "market", "{bars: 150, max_episode_steps: 16}", ENVS, 1);
    CHECK_OK(s);
    const Trader *traders = test_vec_env_states(t, s);
    int starts[LAST] = {0};
    for (int i = 0; i < ENVS; i++) {
        CHECK(traders[i].bar >= MARKET_WARM_UP && traders[i].bar <= LAST - LENGTH);
        starts[traders[i].bar]++;
    }
    for (int bar = MARKET_WARM_UP; bar <= LAST - LENGTH; bar++)
        CHECK(starts[bar] > 0 && starts[bar] < 40);
}

TEST(batches_in_one_plan_share_their_features) {
    TestVecEnv *s = test_vec_env(t, t->queue, "market", "{bars: 2000}", 1, 0);
    CHECK_OK(s);
    Memory *memory = test_allocate(t, sizeof *memory);
    VecEnv first, second;
    vec_env_plan(&first, &s->env_config, 1, memory);
    double one = memory_total(memory);
    vec_env_plan(&second, &s->env_config, 1, memory);
    const double both = memory_total(memory);
    memory_release(memory);
    CHECK(first.shared_data == second.shared_data && both < 1.01 * one);
}
