// The features that depend on a fixed number of bars. `b` is the latest, and b[-1] the one before.
//
// Means are taken of the distances from the latest bar, which makes them exact where prices are
// flat: a flag or a ratio then has no rounding error to magnify.
#ifndef SIM_ENVS_MARKET_WINDOWS_H
#define SIM_ENVS_MARKET_WINDOWS_H

#include "base/common.h"
#include "sim/envs/market/row.h"

HL_FN double typical_price(const Bar *b) { return (b->high + b->low + b->close) / 3; }

HL_FN double true_range(const Bar *b) {
    return MAX(b->high, b[-1].close) - MIN(b->low, b[-1].close);
}

HL_FN void window_changes(const Bar *b, float *out) {
    double change = market_log_change(b->close, b[-1].close);
    out[FEATURE_OPEN] = (float)market_log_change(b->open, b[-1].open);
    out[FEATURE_HIGH] = (float)market_log_change(b->high, b[-1].high);
    out[FEATURE_LOW] = (float)market_log_change(b->low, b[-1].low);
    out[FEATURE_CLOSE] = (float)change;
    out[FEATURE_VOLUME] = (float)market_log_change(b->volume, b[-1].volume);
    out[FEATURE_QUOTE_VOLUME] = (float)market_log_change(b->quote_volume, b[-1].quote_volume);
    out[FEATURE_RETURN] = market_to_float(100 * (b->close / b[-1].close - 1));
    out[FEATURE_LOG_RETURN] = (float)(100 * change);
}

// Money flow 14, Chaikin money flow 20 and ease of movement 20.
HL_FN void window_volumes(const Bar *b, float *out) {
    double rising = 0, falling = 0, flow = 0, volume = 0, ease = 0;
    for (const Bar *p = b; p > b - 14; p--) {
        double price = typical_price(p), before = typical_price(p - 1);
        rising += price > before ? price * p->volume : 0;
        falling += price < before ? price * p->volume : 0;
    }
    for (const Bar *p = b; p > b - 20; p--) {
        double move = (p->high - p[-1].high) + (p->low - p[-1].low);
        flow += market_money_flow(p);
        volume += p->volume;
        ease += market_ratio(move * (p->high - p->low), 2 * p->volume, 0);
    }
    out[FEATURE_MONEY_FLOW] = market_to_float(100 * market_ratio(rising, rising + falling, 0.5));
    out[FEATURE_CHAIKIN] = market_to_float(market_ratio(flow, volume, 0));
    out[FEATURE_EASE] = market_to_float(1e8 * ease / 20);
}

// The ultimate oscillator 7/14/28, and the vortex 14.
HL_FN void window_ranges(const Bar *b, float *out) {
    double pressure = 0, range = 0, ultimate = 0, up = 0, down = 0, vortex_range = 0;
    for (int32_t bars = 1; bars <= 28; bars++) {
        const Bar *p = b + 1 - bars;
        pressure += p->close - MIN(p->low, p[-1].close);
        range += true_range(p);
        if (bars == 7 || bars == 14 || bars == 28)
            ultimate += 28.0 / bars * market_ratio(pressure, range, 0.5);
        if (bars > 14) continue;
        up += fabs(p->high - p[-1].low);
        down += fabs(p->low - p[-1].high);
        vortex_range = range;
    }
    up = market_ratio(up, vortex_range, 1);
    down = market_ratio(down, vortex_range, 1);
    out[FEATURE_ULTIMATE] = market_to_float(100 * ultimate / 7);
    out[FEATURE_VORTEX_PLUS] = market_to_float(up);
    out[FEATURE_VORTEX_MINUS] = market_to_float(down);
    out[FEATURE_VORTEX_GAP] = market_to_float(fabs(up - down));
}

HL_FN double mean_midpoint(const Bar *b, int32_t bars) {
    double sum = 0;
    for (const Bar *p = b; p > b - bars; p--) sum += (p->high - b->high) + (p->low - b->low);
    return sum / (2 * bars);
}

HL_FN double mean_change(const Bar *b, int32_t over, int32_t bars) {
    double sum = 0;
    for (const Bar *p = b; p > b - bars; p--) sum += p->close / p[-over].close - 1;
    return sum / bars;
}

// The awesome oscillator 5/34, KST, CCI 20 and Aroon 25.
HL_FN void window_momentum(const Bar *b, float *out) {
    out[FEATURE_AWESOME] = market_to_float(mean_midpoint(b, 5) - mean_midpoint(b, 34));
    out[FEATURE_KST] =
        market_to_float(100 * (mean_change(b, 10, 10) + 2 * mean_change(b, 15, 10) +
                               3 * mean_change(b, 20, 10) + 4 * mean_change(b, 30, 15)));
    double price = typical_price(b), mean = 0, deviation = 0;
    for (const Bar *p = b; p > b - 20; p--) mean += typical_price(p) - price;
    mean /= 20;
    for (const Bar *p = b; p > b - 20; p--) deviation += fabs(typical_price(p) - price - mean);
    out[FEATURE_CCI] = market_to_float(market_ratio(-mean, 0.015 * deviation / 20, 0));

    // Of equal extremes, the oldest counts.
    const Bar *oldest = b - 25, *highest = oldest, *lowest = oldest;
    for (const Bar *p = oldest; p <= b; p++) {
        if (p->high > highest->high) highest = p;
        if (p->low < lowest->low) lowest = p;
    }
    out[FEATURE_AROON_UP] = 4.0f * (float)(highest - oldest);
    out[FEATURE_AROON_DOWN] = 4.0f * (float)(lowest - oldest);
    out[FEATURE_AROON_GAP] = 4.0f * (float)(highest - lowest);
}

// Bollinger's bands 20, the detrended price 20, and the channels of Donchian 20 and Keltner 10.
HL_FN void window_bands(const Bar *b, float *out) {
    double close = b->close, mean = 0, squares = 0, most = 0, least = 0, centre = 0, range = 0;
    for (const Bar *p = b; p > b - 20; p--) {
        double distance = p->close - close;
        mean += distance;
        squares += distance * distance;
        most = MAX(most, distance);
        least = MIN(least, distance);
    }
    mean /= 20;
    double width = 2 * sqrt(MAX(squares / 20 - mean * mean, 0.0));
    out[FEATURE_BOLLINGER_UPPER] = market_to_float(close + mean + width);
    out[FEATURE_BOLLINGER_LOWER] = market_to_float(close + mean - width);
    out[FEATURE_BOLLINGER_MIDDLE] = market_to_float(close + mean);
    out[FEATURE_ABOVE_BOLLINGER] = mean + width < 0;
    out[FEATURE_BELOW_BOLLINGER] = mean - width > 0;
    out[FEATURE_DETRENDED] = market_to_float(b[-11].close - close - mean);
    out[FEATURE_DONCHIAN_TOP] = most == 0;
    out[FEATURE_DONCHIAN_BOTTOM] = least == 0;

    for (const Bar *p = b; p > b - 10; p--) {
        centre += (p->high - close) + (p->low - close) + (p->close - close);
        range += 3 * (p->high - p->low);
    }
    out[FEATURE_ABOVE_KELTNER] = centre + range < 0;
    out[FEATURE_BELOW_KELTNER] = centre - range > 0;
}

// The features that are windows over others: KST's signal 9 and the mass index 25.
HL_FN void window_signals(MarketRow *row) {
    double kst = row->features[FEATURE_KST], gap = 0, mass = 0;
    for (const MarketRow *p = row; p > row - 9; p--) gap += kst - p->features[FEATURE_KST];
    for (const MarketRow *p = row; p > row - 25; p--) mass += p->mass_term;
    row->features[FEATURE_KST_SIGNAL] = market_to_float(kst - gap / 9);
    row->features[FEATURE_KST_GAP] = market_to_float(gap / 9);
    row->features[FEATURE_MASS] = market_to_float(mass);
}

#endif
