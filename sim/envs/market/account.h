// Orders and rewards.
#ifndef SIM_ENVS_MARKET_ACCOUNT_H
#define SIM_ENVS_MARKET_ACCOUNT_H

#include "kernels/device/kernel.h"
#include "sim/envs/market/state.h"

// An action is 4 x its side + n, and trades 1 / (n + 1) of the cash or of the holdings.
typedef enum { SIDE_BUY, SIDE_SELL, SIDE_HOLD } Side;

// The smallest order, as a fraction of net worth. Without it, halving the holdings again and again
// would count as trading for ever.
#define SMALLEST_ORDER 1e-6

HL_FN double account_worth(Account account, double price) {
    return account.cash + account.units * price;
}

// `slip` is the fraction by which the price moves against the order.
HL_FN Trade account_trade(Account *account, int32_t action, double price, double slip,
                          double commission) {
    int32_t side = action / 4, parts = action % 4 + 1;
    double offered = (side == SIDE_BUY ? account->cash : account->units) / parts;
    double value = side == SIDE_BUY ? offered : offered * price;
    Trade trade = {0, 0, 0};
    if (side == SIDE_HOLD || value < SMALLEST_ORDER * account_worth(*account, price)) return trade;
    trade.price = price * (side == SIDE_BUY ? 1 + slip : 1 - slip);
    trade.units = side == SIDE_BUY ? offered / (trade.price * (1 + commission)) : -offered;
    trade.fee = fabs(trade.units) * trade.price * commission;
    account->cash += side == SIDE_BUY ? -offered : offered * trade.price - trade.fee;
    account->units += trade.units;
    return trade;
}

// What buying and holding does, once. It meets the average slippage.
HL_FN Trade account_buy_all(Account *account, const MarketOptions *o, const Bar *bar) {
    return account_trade(account, 4 * SIDE_BUY, bar->open, o->slippage / 2, o->commission);
}

// The reward for a step in which net worth changed by this fraction. The window shifts, and is not
// a ring, so that every index is a constant.
HL_FN float trader_reward(const MarketOptions *o, Trader *s, float change) {
    if (o->reward_func == REWARD_PROFIT) return change;
    // Growth and its peak are kept less 1, or a float would lose small returns.
    float gains = 0.0f, losses = 0.0f, squares = 0.0f, growth = 0.0f, peak = 0.0f, drawdown = 0.0f;
    UNROLL
    for (int32_t i = MARKET_LONGEST_WINDOW - 1; i >= 0; i--) {
        if (i >= o->reward_window) continue;
        float r = s->returns[i] = i > 0 ? s->returns[MAX(i - 1, 0)] : change;
        float loss = MAX(-r, 0.0f);
        gains += MAX(r, 0.0f);
        losses += loss;
        squares += loss * loss;
        if (o->reward_func != REWARD_CALMAR) continue;
        growth += r + r * growth;
        peak = MAX(peak, growth);
        drawdown = MAX(drawdown, (peak - growth) / (1.0f + peak));
    }
    float count = (float)MIN(s->bar - s->start, o->reward_window);
    if (o->reward_func == REWARD_OMEGA) return gains / MAX(losses, o->risk_floor);
    if (o->reward_func == REWARD_CALMAR) return growth / MAX(drawdown, o->risk_floor);
    return (gains - losses) / count / MAX(sqrtf(squares / count), o->risk_floor);
}

#endif
