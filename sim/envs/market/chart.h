// Renders the market. Above are the latest bars and their trades. Below is net worth over the whole
// episode, beside that of buying and holding. Trades and net worth come from the ledger.
#ifndef SIM_ENVS_MARKET_CHART_H
#define SIM_ENVS_MARKET_CHART_H

#include "hotloop/canvas.h"
#include "sim/envs/market/account.h"

enum { CHART_WIDTH = 500, CHART_HEIGHT = 320, CHART_MARGIN = 10 };
enum { CHART_CANDLES = 96, CANDLE_PITCH = 5, CHART_COLUMNS = CHART_CANDLES * CANDLE_PITCH };

enum {
    INK_PAPER = 0x14181f,
    INK_RULE = 0x39414d,
    INK_RISE = 0xd5dae1,
    INK_FALL = 0x707b8a,
    INK_BUY = 0x35d07f,
    INK_SELL = 0xff5c5c,
    INK_WORTH = 0xffc53d,
    INK_HOLD = 0x58a6ff
};

// Rows of pixels, and the values at their ends.
typedef struct {
    float top, bottom;
    double low, high;
} ChartAxis;

HL_FN void axis_include(ChartAxis *axis, double value) {
    axis->low = MIN(axis->low, value);
    axis->high = MAX(axis->high, value);
}

HL_FN float axis_place(const ChartAxis *axis, double value) {
    double share = market_ratio(value - axis->low, axis->high - axis->low, 0.5);
    return axis->bottom + (float)share * (axis->top - axis->bottom);
}

// Five rows of three pixels, an octal digit each, for the characters that the chart uses.
HL_FN int32_t chart_glyph(char c) {
    const char *known = "0123456789.ABCDEHILNOPRSTUWY";
    const uint16_t glyphs[] = {075557, 026227, 071747, 071317, 055711, 074717, 074757,
                               071122, 075757, 075717, 000002, 025755, 065656, 034443,
                               065556, 074647, 055755, 072227, 044447, 065555, 025552,
                               065644, 065655, 034216, 072222, 055557, 055775, 055222};
    for (int32_t i = 0; known[i]; i++)
        if (known[i] == c) return glyphs[i];
    return 0;
}

// chart_letter, chart_text and chart_number return the x that follows what they wrote.
HL_FN int32_t chart_letter(const HlCanvas *canvas, int32_t x, int32_t y, char c, HlColor ink) {
    int32_t glyph = chart_glyph(c);
    HL_EACH (canvas->team, i, x + 6 <= canvas->width ? 60 : 0)
        if (glyph >> (14 - i / 12 * 3 - i % 6 / 2) & 1)
            hl_canvas_paint(canvas, x + i % 6, y + i / 6, ink);
    return x + 8;
}

HL_FN int32_t chart_text(const HlCanvas *canvas, int32_t x, int32_t y, const char *text,
                         HlColor ink) {
    for (; *text; text++) x = chart_letter(canvas, x, y, *text, ink);
    return x;
}

// With five digits or more, and a space after it.
HL_FN int32_t chart_number(const HlCanvas *canvas, int32_t x, int32_t y, double value,
                           HlColor ink) {
    int32_t decimals = 0, digits = 1;
    for (; value < 1e4 && decimals < 12; decimals++) value *= 10;
    int64_t whole = (int64_t)(value < 1e15 ? value + 0.5 : 1e15), unit = 1;
    for (; unit * 10 <= whole || digits <= decimals; digits++) unit *= 10;
    for (; digits > 0; digits--, unit /= 10) {
        if (digits == decimals) x = chart_letter(canvas, x, y, '.', ink);
        x = chart_letter(canvas, x, y, (char)('0' + whole / unit % 10), ink);
    }
    return x + 16;
}

// The view moves on a quarter at a time, which leaves most frames nearly equal to the one before.
HL_FN void chart_prices(const MarketOptions *o, const Trader *s, const HlCanvas *canvas) {
    int32_t right = s->bar + (o->span.last - s->bar) % (CHART_CANDLES / 4);
    int32_t left = MAX(right + 1 - CHART_CANDLES, 0);
    ChartAxis axis = {36.0f, 172.0f, INFINITY, 0};
    for (int32_t i = left; i <= s->bar; i++) {
        axis_include(&axis, o->history[i].low);
        axis_include(&axis, o->history[i].high);
    }
    for (int32_t i = left; i <= s->bar; i++) {
        const Bar *b = &o->history[i];
        float x = (float)(CHART_MARGIN + CANDLE_PITCH * (i - left)) + 2.5f;
        float top = axis_place(&axis, b->high), bottom = axis_place(&axis, b->low);
        HlColor ink = b->close < b->open ? INK_FALL : INK_RISE;
        hl_draw_box(canvas, x - 0.5f, top, x + 0.5f, bottom, ink);
        hl_draw_box(canvas, x - 1.5f, axis_place(&axis, MAX(b->open, b->close)) - 0.5f, x + 1.5f,
                    axis_place(&axis, MIN(b->open, b->close)) + 0.5f, ink);
        if (!o->ledger || i <= s->start) continue;
        // A dot's area grows with the share of net worth that was traded.
        const LedgerEntry *entry = &o->ledger[i - s->start];
        double units = entry->trade.units, share = fabs(units) * b->close / entry->worth;
        if (units != 0)
            hl_draw_disc(canvas, x, units > 0 ? bottom + 7.0f : top - 7.0f,
                         1.0f + 3.0f * sqrtf((float)MIN(share, 1.0)),
                         units > 0 ? INK_BUY : INK_SELL);
    }
    int32_t x = chart_text(canvas, CHART_MARGIN, 8, "PRICE ", INK_RISE);
    chart_number(canvas, x, 8, o->history[s->bar].close, INK_RISE);
    chart_text(canvas, chart_text(canvas, 250, 8, "BUY  ", INK_BUY), 8, "SELL", INK_SELL);
}

// Net worth so many bars into the episode: the trader's, or that of buying at once and holding.
HL_FN double chart_worth(const MarketOptions *o, const Trader *s, bool holds, int32_t steps) {
    Account account = {o->initial_balance, 0};
    if (steps == 0) return account.cash;
    if (!holds) return o->ledger[steps].worth;
    account_buy_all(&account, o, &o->history[s->start + 1]);
    return account_worth(account, o->history[s->start + steps].close);
}

HL_FN void chart_worths(const MarketOptions *o, const Trader *s, const HlCanvas *canvas) {
    int32_t steps = s->bar - s->start, all = o->span.last - s->start, curves = o->ledger ? 2 : 1;
    int32_t stride = DIVIDE_UP(all, CHART_COLUMNS);
    float pitch = (float)CHART_COLUMNS / (float)all;
    ChartAxis axis = {218.0f, 310.0f, o->initial_balance, o->initial_balance};
    for (int32_t curve = 0; curve < curves; curve++)
        for (int32_t i = 0; i < steps; i += stride)
            axis_include(&axis, chart_worth(o, s, curve == 0, MIN(i + stride, steps)));
    float level = axis_place(&axis, o->initial_balance);
    hl_draw_box(canvas, CHART_MARGIN, level - 0.5f, CHART_WIDTH - CHART_MARGIN, level + 0.5f,
                INK_RULE);
    for (int32_t curve = 0; curve < curves; curve++) {
        float x = CHART_MARGIN, y = level;
        for (int32_t i = 0; i < steps; i += stride) {
            int32_t to = MIN(i + stride, steps);
            float next_x = (float)CHART_MARGIN + pitch * (float)to;
            float next_y = axis_place(&axis, chart_worth(o, s, curve == 0, to));
            hl_draw_line(canvas, x, y, next_x, next_y, 0.75f, curve == 0 ? INK_HOLD : INK_WORTH);
            x = next_x, y = next_y;
        }
    }
    int32_t x = chart_text(canvas, CHART_MARGIN, 200, "NET WORTH ", INK_WORTH);
    x = MAX(chart_number(canvas, x, 200, s->worth, INK_WORTH), 250);
    x = chart_text(canvas, x, 200, "BUY AND HOLD ", INK_HOLD);
    chart_number(canvas, x, 200, chart_worth(o, s, true, steps), INK_HOLD);
}

HL_FN void chart_draw(const MarketOptions *o, const Trader *s, const HlCanvas *canvas) {
    hl_draw_clear(canvas, INK_PAPER);
    hl_draw_box(canvas, 0.0f, 191.0f, CHART_WIDTH, 192.0f, INK_RULE);
    chart_prices(o, s, canvas);
    chart_worths(o, s, canvas);
}

#endif
