// What is known at the close of one bar. docs/market.md defines each number.
#ifndef SIM_ENVS_MARKET_ROW_H
#define SIM_ENVS_MARKET_ROW_H

#include "hotloop/maths.h"
#include "sim/prices/prices.h"

// In the order of the observation. Saved policies depend on it.
typedef enum {
    FEATURE_OPEN,
    FEATURE_HIGH,
    FEATURE_LOW,
    FEATURE_CLOSE,
    FEATURE_VOLUME,
    FEATURE_QUOTE_VOLUME,
    FEATURE_RSI,
    FEATURE_MONEY_FLOW,
    FEATURE_TRUE_STRENGTH,
    FEATURE_ULTIMATE,
    FEATURE_AWESOME,
    FEATURE_MACD,
    FEATURE_VORTEX_PLUS,
    FEATURE_VORTEX_MINUS,
    FEATURE_VORTEX_GAP,
    FEATURE_TRIX,
    FEATURE_MASS,
    FEATURE_CCI,
    FEATURE_DETRENDED,
    FEATURE_KST,
    FEATURE_KST_SIGNAL,
    FEATURE_KST_GAP,
    FEATURE_AROON_UP,
    FEATURE_AROON_DOWN,
    FEATURE_AROON_GAP,
    FEATURE_BOLLINGER_UPPER,
    FEATURE_BOLLINGER_LOWER,
    FEATURE_BOLLINGER_MIDDLE,
    FEATURE_ABOVE_BOLLINGER,
    FEATURE_BELOW_BOLLINGER,
    FEATURE_ABOVE_KELTNER,
    FEATURE_BELOW_KELTNER,
    FEATURE_DONCHIAN_TOP,
    FEATURE_DONCHIAN_BOTTOM,
    FEATURE_ACCUMULATION,
    FEATURE_ON_BALANCE,
    FEATURE_CHAIKIN,
    FEATURE_FORCE,
    FEATURE_EASE,
    FEATURE_PRICE_TREND,
    FEATURE_NEGATIVE_VOLUME,
    FEATURE_RETURN,
    FEATURE_LOG_RETURN,
    FEATURES
} Feature;

// The first bar at which KST is defined, and the first at which its signal is, and so all features.
enum { FIRST_KST = 44, MARKET_WARM_UP = FIRST_KST + 8 };

// Six whole sectors of a GPU's memory.
typedef struct __attribute__((aligned(16))) {
    float features[FEATURES];
    float mass_term;              // that the mass index adds up
    float slope, latest, scatter; // of the AR(1) model: phi, the last log return, and sigma
    float unused;
} MarketRow;

// Converts to a clamped float, with NaN as 0, so that the difference of any two results is finite.
HL_FN float market_to_float(double x) {
    const double limit = 1e37;
    return x == x ? (float)(x < -limit ? -limit : x > limit ? limit : x) : 0.0f;
}

// `neutral` stands for a ratio over bars in which nothing moved or nothing was traded.
HL_FN double market_ratio(double x, double divisor, double neutral) {
    return divisor > 0 ? x / divisor : neutral;
}

// ln(now / before), or 0 if either is 0. Near 1 it is 2 atanh((now - before) / (now + before)),
// since a float would lose most digits of a small change.
HL_FN double market_log_change(double now, double before) {
    if (!(now > 0 && before > 0)) return 0;
    double s = (now - before) / (now + before), s2 = s * s;
    if (s2 > 0.01) return hl_log(hl_clamp(market_to_float(now / before), 1e-37f, 1e37f));
    return s * (2 + s2 * (2.0 / 3 + s2 * (2.0 / 5 + s2 * (2.0 / 7 + s2 * (2.0 / 9)))));
}

// Volume, signed by where the close lies in the bar's range.
HL_FN double market_money_flow(const Bar *b) {
    return b->volume *
           market_ratio((b->close - b->low) - (b->high - b->close), b->high - b->low, 0);
}

#endif
